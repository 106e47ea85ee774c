/* Loading and saving a pipeline. */
#include "server/stream/pipeline/state.h"

#include "common/base/log.h"
#include "common/record/message.h"
#include "proto/checkpoint.pb-c.h"
#include "server/stream/lane_state.h"
#include "server/stream/pipeline/track_state.h"

#include <string.h>

enum { TOTAL_COUNT = sizeof(vehicle_totals) / sizeof(uint64_t), KEPT_LANES = 16 };

#define IDLE_US (2 * MINUTE_US)

static bool restore(pipeline *self, bytes state)
{
    Saved__Vehicle *saved = saved__vehicle__unpack(NULL, state.size, state.data);
    if (!saved)
        return false;
    vehicle_status *status = &self->status;
    if (saved->n_totals > 0)
        memcpy(&status->totals, saved->totals,
               MIN(saved->n_totals, TOTAL_COUNT) * sizeof(uint64_t));
    if (saved->reported)
        status->reported = counters_copy(saved->reported);
    status->health = health_copy(saved->health);
    status->health_us = saved->health_us;
    status->received_us = self->now_us = saved->received_us;
    if (saved->patience.len == sizeof self->patience)
        memcpy(&self->patience, saved->patience.data, sizeof self->patience);
    bool restored = quality_restore(self, from_binary(saved->quality)) &&
                    tracks_load(&self->tracks, self->host, saved);
    for (size_t i = 0; i < saved->n_pieces; i++)
        piece_box_add(&self->pieces, saved->pieces[i], &self->host->encoded);
    apps_restore(self, saved->applications);
    saved__vehicle__free_unpacked(saved, NULL);
    return restored;
}

pipeline *pipeline_load(pipeline_host *host, uint32_t vehicle)
{
    pipeline *self = memory_new(1, sizeof *self);
    self->host = host;
    self->vehicle = vehicle;
    wire__counters__init(&self->status.reported);
    privacy_load(self);
    self->saved_through = history_get_vehicle(host->store, vehicle, &host->encoded);
    bool is_damaged = self->saved_through > 0 && !restore(self, buffer_bytes(&host->encoded));
    if (is_damaged) /* its samples are elsewhere, so this need not stop the fleet */
        log_warning("vehicle %u: its checkpoint is damaged; latest state starts anew", vehicle);
    self->must_wake = is_damaged || self->status.totals.records_waiting > 0;
    return self;
}

static void free_items(pipeline *self)
{
    for (size_t i = 0; i < self->items.count; i++)
        free((void *)self->items.items[i].event.body.data);
    free(self->items.items);
    memset(&self->items, 0, sizeof self->items);
}

void pipeline_free(pipeline *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->lanes.count; i++)
        lane_free(self->lanes.items[i]);
    free(self->lanes.items);
    free_items(self);
    free(self->clocks.items);
    free(self->removed_sources.items);
    piece_box_free(&self->pieces);
    quality_free(self);
    queries_free(self);
    privacy_free(self);
    apps_free(self);
    track_table_free(&self->tracks);
    vehicle_status_free(&self->status);
    free(self);
}

static void save_state(pipeline *self)
{
    pipeline_host *host = self->host;
    uint64_t totals[TOTAL_COUNT];
    memcpy(totals, &self->status.totals, sizeof totals);
    Saved__Vehicle saved = SAVED__VEHICLE__INIT;
    saved.n_totals = TOTAL_COUNT;
    saved.totals = totals;
    saved.reported = &self->status.reported;
    saved.health = self->status.health;
    saved.health_us = self->status.health_us;
    saved.received_us = self->status.received_us;
    saved.quality = to_binary(quality_state(self));
    saved.n_pieces = self->pieces.pieces.count;
    saved.pieces = self->pieces.pieces.items;
    arena_clear(&host->chain_arena);
    saved.patience = to_binary((bytes){(const uint8_t *)&self->patience, sizeof self->patience});
    tracks_save(&self->tracks, &saved, &host->chain_arena);
    saved.applications = apps_save(self, &host->chain_arena);
    buffer_clear(&host->encoded);
    message_append(&saved.base, &host->encoded);
    history_put_vehicle(host->store, self->vehicle, self->saved_through,
                        buffer_bytes(&host->encoded));
}

/* Only the chain that the lane's next record would go on with stays in memory. */
static void save_chains(history *store, lane *within)
{
    size_t kept = 0;
    for (size_t i = 0; i < within->chains.count; i++) {
        chain *next = within->chains.items[i];
        const chain_info *info = &next->info;
        bool is_spent = info->kind == CHAIN_NOTE && info->readable == info->count;
        if (is_spent)
            history_delete_chain(store, info);
        else if (next->is_unsaved)
            history_put_chain(store, info, buffer_bytes(&next->records));
        next->is_unsaved = false;
        if (!is_spent && info->first + info->readable == mark_highest(&within->seen) + 1)
            within->chains.items[kept++] = next;
        else
            chain_free(next);
    }
    within->chains.count = kept;
}

static void save_lane(pipeline *self, lane *saved)
{
    pipeline_host *host = self->host;
    lane_release(self, saved, true);
    save_chains(host->store, saved);
    if (saved->is_unsaved) {
        lane_state_write(&saved->seen, saved->reported, &host->encoded);
        history_put_lane(host->store, &saved->name, saved->received_us,
                         buffer_bytes(&host->encoded));
    }
    saved->is_stored |= saved->is_unsaved;
    saved->is_unsaved = false;
}

static void save_removals(pipeline *self)
{
    for (size_t i = 0; i < self->removed_sources.count; i++) {
        int64_t from_us = INT64_MAX, to_us = INT64_MIN;
        history_remove_source(self->host->store, self->vehicle, self->removed_sources.items[i],
                              &from_us, &to_us);
        if (from_us > to_us)
            continue;
        tracks_revise(&self->tracks, self->host->settings, from_us, to_us);
        queries_lose_samples(self, from_us, to_us);
    }
    self->removed_sources.count = 0;
}

void save_items(pipeline *self)
{
    history *store = self->host->store;
    for (size_t i = 0; i < self->items.count; i++) {
        const unsaved_item *item = &self->items.items[i];
        if (item->is_event)
            history_put_event(store, &item->event);
        else
            history_put_unknown(store, &item->from, (int)item->kind, item->event.received_us,
                                item->event.body);
    }
    free_items(self);
    for (size_t i = 0; i < self->clocks.count; i++)
        history_put_clock(store, &self->clocks.items[i], self->now_us);
    self->clocks.count = 0;
}

static void drop_lanes(pipeline *self, int64_t idle_since_us)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->lanes.count; i++) {
        if (self->lanes.items[i]->received_us < idle_since_us || self->lanes.count - i > KEPT_LANES)
            lane_free(self->lanes.items[i]);
        else
            self->lanes.items[kept++] = self->lanes.items[i];
    }
    self->lanes.count = kept;
}

void pipeline_save(pipeline *self, journal_position position)
{
    self->saved_through = MAX(self->saved_through, position);
    history_lock_vehicle(self->host->store, self->vehicle);
    save_removals(self);
    for (size_t i = 0; i < self->lanes.count; i++)
        save_lane(self, self->lanes.items[i]);
    drop_lanes(self, INT64_MIN);
    privacy_settle(self);
    tracks_settle(&self->tracks, self->host, self->vehicle);
    quality_take(self, NULL);
    apps_take(self, false);
    save_items(self);
    quality_settle(self);
    queries_settle(self);
    apps_settle(self);
    save_state(self);
    publish_revision(self);
    self->is_unsaved = false;
    self->unsaved_since = 0;
    self->unsaved_bytes = 0;
    self->host->counters.checkpoints++;
}

void pipeline_tidy(pipeline *self, int64_t now_us)
{
    if (!self->is_unsaved)
        drop_lanes(self, now_us - IDLE_US);
}

void pipeline_wake(pipeline *self, journal_position position)
{
    pipeline_save(self, position);
    self->must_wake = self->lacks_catalog = false;
    chain_list waiting = {0};
    history_list_waiting(self->host->store, self->vehicle, &waiting);
    uint64_t *count = &self->status.totals.records_waiting;
    *count = 0;
    for (size_t i = 0; i < waiting.count; i++)
        *count += waiting.items[i].count - waiting.items[i].readable;
    for (size_t i = 0; i < waiting.count; i++) {
        lane *within = lane_open(self, &waiting.items[i].lane);
        chain *woken = chain_open(self, within, waiting.items[i].first);
        chain_advance(self, within, woken);
        within->received_us = MAX(within->received_us, woken->info.received_us);
        within->is_unsaved |= woken->is_unsaved; /* queues it for compaction again */
        self->unsaved_bytes += woken->records.size;
        if (pipeline_needs_saving(self))
            pipeline_save(self, position);
    }
    free(waiting.items);
    pipeline_save(self, position);
}
