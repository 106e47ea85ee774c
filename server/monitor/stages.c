#include "server/monitor/stages.h"

#include "common/base/memory.h"

#include <string.h>

#define SMOOTHING_US (5 * SECOND_US)
#define SINK_PATIENCE_US (7 * SECOND_US)
#define SINK_LAG_US (5 * SECOND_US)
#define SATURATED_SHARE 0.8

/* A thread goes by its first stage. */
static const struct {
    core_stage thread;
    int64_t patience_us;
    const char *items, *queue;
} CORE[CORE_STAGES] = {
    [STAGE_INGEST] = {STAGE_INGEST, 6 * SECOND_US, "datagrams", "datagrams"},
    [STAGE_JOURNAL] = {STAGE_INGEST, 6 * SECOND_US, "records", "records"},
    [STAGE_PIPELINES] = {STAGE_PIPELINES, 6 * SECOND_US, "records", "commits"},
    [STAGE_CHECKPOINTS] = {STAGE_PIPELINES, 6 * SECOND_US, "vehicles", ""},
    [STAGE_ARCHIVE] = {STAGE_ARCHIVE, 8 * SECOND_US, "samples", ""},
};

const char *stage_item_unit(const stage_table *self, size_t index)
{
    if (index < CORE_STAGES)
        return CORE[index].items;
    return self->items[index].last.kind == PART_SINK ? "items" : "views";
}

const char *stage_queue_unit(const stage_table *self, size_t index)
{
    if (index < CORE_STAGES)
        return CORE[index].queue;
    return self->items[index].last.kind == PART_SINK ? "bytes" : "commits";
}

double smoothing_for(int64_t elapsed_us)
{
    return (double)elapsed_us / (double)(elapsed_us + SMOOTHING_US);
}

/* Sinks come and go, and the rest keep their order. */
static stage_view earlier_view(const stage_table *self, size_t index, const stage_reading *next,
                               int64_t now_us)
{
    for (size_t i = index; i < self->count; i++)
        if (self->items[i].last.kind == next->kind &&
            strcmp(self->items[i].last.name, next->name) == 0)
            return self->items[i];
    return (stage_view){*next, .moved_us = now_us};
}

static void follow(stage_view *view, const stage_reading *next, int64_t busy_us, int64_t now_us,
                   int64_t elapsed_us)
{
    uint64_t items = next->items - MIN(view->last.items, next->items);
    if (items > 0 || next->queue == 0 || next->delay_us < view->last.delay_us)
        view->moved_us = now_us;
    if (elapsed_us > 0) {
        double weight = smoothing_for(elapsed_us);
        double share = (double)(busy_us - view->last.busy_us) / (double)elapsed_us;
        view->recent_rate = (double)items * SECOND_US / (double)elapsed_us;
        view->rate += (view->recent_rate - view->rate) * weight;
        view->busy_share += (CLAMP(share, 0, 1) - view->busy_share) * weight;
    }
    view->last = *next;
    view->last.busy_us = busy_us;
}

/* Not for a sink. */
static core_stage thread_of(size_t index)
{
    return index < CORE_STAGES ? CORE[index].thread : STAGE_PIPELINES;
}

/* A thread that hangs silences all its stages, and the innermost that it is in takes the blame. */
static bool is_blamed(const observation *now, size_t index)
{
    for (size_t i = now->stage_count; i-- > 0;)
        if (now->stages[i].is_working && thread_of(i) == thread_of(index))
            return i == index;
    return thread_of(index) == index;
}

static bool has_stalled(const stage_table *self, const observation *now, size_t index)
{
    const stage_view *view = &self->items[index];
    int64_t now_us = now->time.steady_us;
    if (view->last.kind == PART_SINK)
        return now_us - MAX(view->moved_us, self->since_us) >= SINK_PATIENCE_US &&
               view->last.delay_us >= SINK_PATIENCE_US;
    return now_us - MAX(view->last.beat_us, self->since_us) >= CORE[thread_of(index)].patience_us &&
           is_blamed(now, index);
}

void stages_update(stage_table *self, const observation *now, int64_t elapsed_us)
{
    int64_t now_us = now->time.steady_us, applications_us = 0;
    if (elapsed_us == 0)
        self->since_us = now_us;
    for (size_t i = CORE_STAGES; i < now->stage_count; i++)
        applications_us += now->stages[i].kind == PART_APPLICATION ? now->stages[i].busy_us : 0;
    for (size_t i = 0; i < now->stage_count; i++) {
        const stage_reading *next = &now->stages[i];
        self->items[i] = earlier_view(self, i, next, now_us);
        /* Applications run inside the pipelines' turns. */
        follow(&self->items[i], next, next->busy_us - (i == STAGE_PIPELINES ? applications_us : 0),
               now_us, elapsed_us);
        self->items[i].is_stalled = has_stalled(self, now, i);
    }
    self->count = now->stage_count;
}

int stages_find_stalled(const stage_table *self)
{
    int found = NO_STAGE;
    for (int i = 0; i < (int)self->count; i++)
        if (self->items[i].is_stalled && self->items[i].last.kind != PART_SINK &&
            (found == NO_STAGE ||
             self->items[i].last.beat_us + SECOND_US < self->items[found].last.beat_us))
            found = i;
    return found;
}

static int find_saturated(const stage_table *self, core_stage thread)
{
    int busiest = (int)thread;
    double share = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->items[i].last.kind == PART_SINK || thread_of(i) != thread)
            continue;
        share += self->items[i].busy_share;
        busiest = self->items[i].busy_share > self->items[busiest].busy_share ? (int)i : busiest;
    }
    return share >= SATURATED_SHARE ? busiest : NO_STAGE;
}

int stages_find_bottleneck(const stage_table *self)
{
    /* Later stages go first: what they cannot take piles up, however busy the earlier ones are.
     * The archive works flat out whenever it has work, and nothing waits for it. */
    int found = stages_find_stalled(self);
    found = found == NO_STAGE ? find_saturated(self, STAGE_PIPELINES) : found;
    found = found == NO_STAGE ? find_saturated(self, STAGE_INGEST) : found;
    if (found != NO_STAGE)
        return found;
    int64_t longest_us = SINK_LAG_US;
    for (size_t i = CORE_STAGES; i < self->count; i++) {
        if (self->items[i].last.kind == PART_SINK && self->items[i].last.delay_us > longest_us) {
            longest_us = self->items[i].last.delay_us;
            found = (int)i;
        }
    }
    return found;
}
