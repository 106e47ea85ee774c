/* A query made ready to run, and a group of them that read the same samples. Neither changes once
 * made, so threads and vehicles can share them.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/geo/fence.h"
#include "common/query/expression.h"
#include "common/record/limits.h"
#include "common/signal/signal.h"

enum {
    QUERY_MAX_NAME = 48, /* bytes */
    QUERY_MAX_CAPTURED_SIGNALS = 64,
};

#define QUERY_DEFAULT_MAX_AGE_US (2 * MINUTE_US)
#define QUERY_DEFAULT_COOLDOWN_US SECOND_US
#define QUERY_MAX_BEFORE_US MINUTE_US
#define QUERY_MAX_AFTER_US (10 * MINUTE_US)

/* What a vehicle says of each query that it was given. On the wire. */
enum {
    VERDICT_RUNS = 0,
    VERDICT_LACKS_INPUT = 1, /* plus the index of the first input that it lacks */
    VERDICT_NOT_UNDERSTOOD = 255,
};

typedef struct {
    expression condition;
    int64_t max_age_us, cooldown_us;
    fence *fences[EXPRESSION_MAX_FENCES];
    int64_t reach_us; /* whether it matches at some time depends on no sample longer before */
    uint64_t tag;     /* names the whole definition, the same everywhere */
    char *event_type;
    Wire__Query *definition;
} query;

/* Copies the definition, and checks every field but the capture's ids. */
query *query_new(const Wire__Query *definition, error *err);
void query_free(query *self);

typedef struct {
    const query *query;
    uint16_t inputs[EXPRESSION_MAX_INPUTS]; /* the group's numbers for the query's own */
} query_member;

/* Starts zeroed. Borrows its queries. */
typedef struct {
    ARRAY(query_member) members;
    ARRAY(const char *) inputs;
    size_t window_count;
    int64_t reach_us;
} query_group;

void query_group_add(query_group *self, const query *added);
void query_group_free(query_group *self);

enum { NO_INPUT = UINT16_MAX };

/* The group's number for the signal, in any letter case, or NO_INPUT. */
uint16_t query_group_input(const query_group *self, const char *signal);

/* The same by a signal's number, for which it looks the name up once. Starts zeroed. */
typedef ARRAY(uint32_t) input_map;

uint16_t input_map_learn(input_map *self, const query_group *group, uint32_t number,
                         const char *signal);

static inline uint16_t input_map_find(input_map *self, const query_group *group, uint32_t number,
                                      const signal_def *signal)
{
    return number < self->count && self->items[number]
               ? (uint16_t)(self->items[number] - 1)
               : input_map_learn(self, group, number, signal->name);
}
