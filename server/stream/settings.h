/* What an operator can set about the stream and history. */
#pragma once

#include "common/base/clock.h"

#include <stdbool.h>

typedef struct {
    int64_t reorder_wait_us; /* the longest that data waits for what should have come before it */
    int64_t fill_limit_us;   /* a longer gap stays a gap; 0 fills none */
    int64_t checkpoint_us;   /* a vehicle's state is saved about this often */
    int64_t feed_age_us;     /* the live feed keeps no more than this, and than its size */
    int64_t feed_size;
    int64_t backlog_age_us, backlog_size; /* the same, for what a sink has yet to take */
    int64_t compact_after_us;             /* how long samples stay as they came */
    /* From receipt; 0 keeps for ever. */
    int64_t keep_captures_us, keep_samples_us, keep_results_us;
    int64_t disk_reserve; /* with fewer bytes free, the disk is nearly full */
    bool applications_are_off;
    int64_t late_samples_per_turn; /* what the late path reads before live data has its turn */
    unsigned threads;              /* of pipelines; 0 goes by the cores */
} stream_settings;

#define STREAM_DEFAULTS                                                                            \
    {                                                                                              \
        .reorder_wait_us = 3 * SECOND_US, .fill_limit_us = 15 * SECOND_US,                         \
        .checkpoint_us = MINUTE_US, .feed_age_us = HOUR_US, .feed_size = 128000000,                \
        .compact_after_us = HOUR_US, .keep_captures_us = 30 * DAY_US,                              \
        .keep_samples_us = 400 * DAY_US, .keep_results_us = 1830 * DAY_US,                         \
        .disk_reserve = 256000000, .backlog_age_us = 7 * DAY_US, .backlog_size = 2000000000,       \
        .late_samples_per_turn = 1 << 17,                                                          \
    }
