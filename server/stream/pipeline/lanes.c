/* A vehicle's lanes. Only those in use are in memory. */
#include "server/stream/pipeline/state.h"

#include "server/stream/lane_state.h"

static bool is_being_removed(const pipeline *self, uint64_t source)
{
    for (size_t i = 0; i < self->removed_sources.count; i++)
        if (self->removed_sources.items[i] == source)
            return true;
    return false;
}

lane *lane_open(pipeline *self, const lane_name *name)
{
    for (size_t i = 0; i < self->lanes.count; i++) {
        lane *known = self->lanes.items[i];
        if (known->name.epoch == name->epoch && known->name.lane == name->lane)
            return known;
    }
    pipeline_host *host = self->host;
    lane *opened = memory_new(1, sizeof *opened);
    opened->name = *name;
    opened->is_stored = !is_being_removed(self, name->source) &&
                        history_get_lane(host->store, name, &host->encoded);
    if (opened->is_stored &&
        !lane_state_read(buffer_bytes(&host->encoded), &opened->seen, &opened->reported))
        history_report_damage(host->store, "a lane's checkpoint");
    opened->order.released = mark_highest(&opened->seen);
    array_push(&self->lanes, opened);
    return opened;
}

void lane_free(lane *self)
{
    for (size_t i = 0; i < self->chains.count; i++)
        chain_free(self->chains.items[i]);
    free(self->chains.items);
    reorder_free(&self->order);
    mark_free(&self->seen);
    free(self->reported);
    free(self);
}

void pass_on(pipeline *self, const batch *whole)
{
    batch shown = *whole, *next = &shown;
    privacy_sift(self, next);
    if (next->count == 0)
        return;
    tracks_take(&self->tracks, self->host, self->vehicle, next);
    quality_take(self, next);
    apps_take(self, next->is_imported);
    queries_take(self, next);
}

void lane_release(pipeline *self, lane *from, bool all)
{
    if (from->order.waiting.count == 0)
        return;
    int64_t limit_us = self->host->settings->reorder_wait_us;
    int64_t wait_us = all ? 0 : patience_wait_us(&self->patience, limit_us);
    for (batch due; reorder_pop(&from->order, &from->seen, self->now_us, wait_us, &due);) {
        pass_on(self, &due);
        batch_free(&due);
    }
}
