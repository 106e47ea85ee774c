/* Each stage's rate and load over the last few seconds, whether it has stalled, and which one holds
 * up the others. Does no I/O and reads no clock.
 */
#pragma once

#include "server/monitor/observation.h"

enum { NO_STAGE = -1 };

typedef struct {
    stage_reading last;
    double rate;       /* items a second */
    double busy_share; /* of its thread's time */
    double recent_rate;
    int64_t moved_us; /* when it last took an item, or had none to take */
    bool is_stalled;
} stage_view;

/* Starts zeroed. */
typedef struct {
    size_t count;
    stage_view items[MAX_STAGES];
    int64_t since_us; /* no stage is blamed for a silence before this */
} stage_table;

/* `elapsed_us` is the time since the last call, or 0 where that says nothing. */
void stages_update(stage_table *self, const observation *now, int64_t elapsed_us);

/* The server's own stage that has stalled first, or NO_STAGE. */
int stages_find_stalled(const stage_table *self);
/* That one; else the busiest on a thread that is nearly saturated; else the sink that lags most. */
int stages_find_bottleneck(const stage_table *self);

/* What a stage's items and its queue count. */
const char *stage_item_unit(const stage_table *self, size_t index);
const char *stage_queue_unit(const stage_table *self, size_t index);

/* The weight of a reading in a mean over the last few seconds. */
double smoothing_for(int64_t elapsed_us);
