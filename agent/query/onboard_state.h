/* Shared by onboard.c, which keeps the set of queries, and onboard_run.c, which runs them. */
#pragma once

#include "agent/query/lookback.h"
#include "agent/query/onboard.h"
#include "common/agent_config/id_filter.h"
#include "common/query/matcher.h"

/* Each has a matcher of its own, so that others can come and go. */
typedef struct {
    query *query;
    query_group alone;
    matcher *matcher;
    input_map inputs;
    id_filter ids;
} onboard_query;

typedef struct {
    query_mask readers, capturers;
} signal_use;

struct onboard {
    onboard_outputs outputs;
    onboard_query *queries[ONBOARD_MAX_QUERIES]; /* NULL for one that is not understood */
    uint8_t verdicts[ONBOARD_MAX_QUERIES];
    size_t count;
    query_mask running, frame_capturers;
    tag_list tags;
    int64_t longest_before_us;

    const catalog *catalog;
    signal_use *uses; /* for each of its signals */
    uint32_t tick_us;

    time_base base;
    bool has_begun;
    int64_t now_us, evaluated_us, due_us; /* as records count time */
    sample_list waiting;                  /* the same */
    lookback samples, frames;
};

/* for (EACH_BIT(index, mask)) */
#define EACH_BIT(index, mask)                                                                      \
    query_mask rest = (mask), index = 0;                                                           \
    rest && (index = (query_mask)__builtin_ctz(rest), true);                                       \
    rest &= rest - 1
