/* Where each entry goes. */
#include "server/stream/pipeline/state.h"

#include "server/stream/import.h"
#include "server/stream/lane_state.h"
#include "server/stream/recompute.h"

enum { MAX_UNSAVED_BYTES = 1 << 20, MAX_LANES = 64, MAX_CHAINS = 256, MAX_ITEMS = 1024 };

void pipeline_host_free(pipeline_host *self)
{
    arena_free(&self->entry_arena);
    arena_free(&self->chain_arena);
    free(self->decoded.items);
    free(self->filled.items);
    free(self->repaired.items);
    buffer_free(&self->encoded);
    buffer_free(&self->payload);
}

static void take_piece(pipeline *self, const Wire__Piece *piece)
{
    pipeline_host *host = self->host;
    content_hash hash;
    if (hash_from((bytes){piece->hash.data, piece->hash.len}, &hash) &&
        shelf_has(host->catalogs, &hash))
        return;
    error ignored;
    piece_result result = piece_box_add(&self->pieces, piece, &host->encoded);
    if (result == PIECE_REFUSED ||
        (result == PIECE_COMPLETES &&
         !shelf_add(host->catalogs, host->store, buffer_bytes(&host->encoded), &ignored)))
        host->counters.catalogs_refused++;
}

static bool needs_chain(const Wire__Record *record)
{
    switch (record->body_case) {
    case WIRE__RECORD__BODY_SAMPLES:
    case WIRE__RECORD__BODY_FRAMES:
        return true;
    case WIRE__RECORD__BODY_EVENT:
    case WIRE__RECORD__BODY_HEALTH:
        return record->boot != 0 || !is_valid_time(record->time_us);
    default:
        return false;
    }
}

static void take_single(pipeline *self, lane *from, const Wire__Record *record,
                        const journal_entry *entry)
{
    switch (record->body_case) {
    case WIRE__RECORD__BODY_EVENT:
    case WIRE__RECORD__BODY_HEALTH:
        take_note(self, from, record, 0);
        break;
    case WIRE__RECORD__BODY_CLOCK:
        take_clock(self, record->clock);
        break;
    case WIRE__RECORD__BODY_ABSENT:
        take_absent(self, from, record);
        break;
    default: /* one with no body at all only ends a chain */
        if (record->base.n_unknown_fields > 0 && record->body_case == WIRE__RECORD__BODY__NOT_SET)
            take_unknown(self, &from->name, entry);
    }
}

static void take_record(pipeline *self, const journal_entry *entry, bytes encoded, uint64_t source)
{
    pipeline_host *host = self->host;
    arena_clear(&host->entry_arena);
    ProtobufCAllocator allocator = arena_allocator(&host->entry_arena);
    const Wire__Record *record = wire__record__unpack(&allocator, encoded.size, encoded.data);
    number_run numbers, missing;
    if (!record || !record_numbers(record, &numbers)) {
        host->counters.records_malformed++;
        return;
    }
    if (record->body_case == WIRE__RECORD__BODY_CATALOG_PIECE)
        take_piece(self, record->catalog_piece);
    lane *from = lane_open(self, &(lane_name){self->vehicle, record->lane, entry->epoch, source});
    if (!mark_find_missing(&from->seen, numbers, &missing)) {
        host->counters.records_repeated++;
        return;
    }
    from->received_us = entry->received_us;
    from->is_unsaved = true;
    patience_note(&self->patience, &from->overtaken, numbers.first, mark_highest(&from->seen),
                  entry->received_us, host->settings->reorder_wait_us);
    chain *grown = needs_chain(record) ? chain_add(self, from, record, encoded) : NULL;
    mark_merge(&from->seen, numbers);
    if (grown)
        chain_advance(self, from, grown);
    else
        take_single(self, from, record, entry);
    lane_release(self, from, false);
}

/* History follows at the next save. */
static void remove_source(pipeline *self, uint64_t source)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->lanes.count; i++) {
        if (self->lanes.items[i]->name.source == source)
            lane_free(self->lanes.items[i]);
        else
            self->lanes.items[kept++] = self->lanes.items[i];
    }
    self->lanes.count = kept;
    kept = 0;
    for (size_t i = 0; i < self->items.count; i++) {
        if (self->items.items[i].from.source == source)
            free((void *)self->items.items[i].event.body.data);
        else
            self->items.items[kept++] = self->items.items[i];
    }
    self->items.count = kept;
    tracks_forget(&self->tracks, source);
    quality_lose_samples(self);
    array_push(&self->removed_sources, source);
    self->must_wake = true; /* which counts the waiting records anew */
}

void pipeline_take(pipeline *self, const journal_entry *entry, journal_position position)
{
    if (position <= self->saved_through)
        return;
    self->host->counters.records++;
    self->is_unsaved = true;
    self->unsaved_since = self->unsaved_since ? self->unsaved_since : position;
    self->unsaved_bytes += entry->payload.size;
    pipeline_tick(self, entry->received_us);

    bytes rest = entry->payload, action = {0};
    int64_t from_us, to_us;
    bool is_import = entry->kind == ENTRY_IMPORT && bytes_take(&rest, 1, &action);
    if (entry->kind == ENTRY_RECORD) {
        self->status.received_us = entry->received_us;
        take_record(self, entry, entry->payload, 0);
    } else if (entry->kind == ENTRY_POSTED) {
        buffer numbered = {0};
        self->status.received_us = entry->received_us;
        if (number_posted(self, entry, &numbered))
            take_record(self, entry, buffer_bytes(&numbered), 0);
        buffer_free(&numbered);
    } else if (is_import && action.data[0] == IMPORT_RECORD) {
        take_record(self, entry, rest, import_source(entry->epoch));
    } else if (is_import && action.data[0] == IMPORT_REMOVE) {
        remove_source(self, import_source(entry->epoch));
    } else if (is_import && action.data[0] == IMPORT_RECOMPUTE &&
               recompute_read(rest, &from_us, &to_us)) {
        apps_recompute(self, from_us, to_us);
    } else if (entry->kind != ENTRY_PRIVACY || !privacy_take_order(self, entry)) {
        take_unknown(self, &(lane_name){.vehicle = self->vehicle, .epoch = entry->epoch}, entry);
    }
}

void pipeline_note_hot(const pipeline *self, hot_set *hot)
{
    hot->count = 0;
    hot_set_add(hot, self, sizeof *self);
    hot_set_add_array(hot, &self->tracks.tracks);
    quality_note_hot(self, hot);
    apps_note_hot(self, hot);
    hot_set_add_array(hot, &self->lanes);
    for (size_t i = self->lanes.count; i-- > 0;) {
        const lane *next = self->lanes.items[i];
        hot_set_add(hot, next, sizeof *next);
        const chain *open = next->chains.count ? next->chains.items[next->chains.count - 1] : NULL;
        if (!open || !open->cursor.reader)
            continue;
        hot_set_add_array(hot, &next->chains);
        hot_set_add(hot, open, sizeof *open);
        hot_set_add(hot, open->records.data + open->records.size, CACHE_LINE_BYTES);
        chain_reader_note_hot(open->cursor.reader, hot);
    }
}

bool pipeline_tick(pipeline *self, int64_t now_us)
{
    self->now_us = now_us;
    bool waits = false;
    for (size_t i = 0; i < self->lanes.count; i++) {
        lane_release(self, self->lanes.items[i], false);
        waits |= self->lanes.items[i]->order.waiting.count > 0;
    }
    return waits;
}

bool pipeline_is_saved(const pipeline *self)
{
    return !self->is_unsaved && !pipeline_is_behind(self);
}

journal_position pipeline_unsaved_since(const pipeline *self)
{
    return self->unsaved_since;
}

bool pipeline_needs_saving(const pipeline *self)
{
    size_t chains = 0;
    for (size_t i = 0; i < self->lanes.count; i++)
        chains += self->lanes.items[i]->chains.count;
    return self->unsaved_bytes > MAX_UNSAVED_BYTES || self->lanes.count > MAX_LANES ||
           chains > MAX_CHAINS || self->items.count + self->clocks.count > MAX_ITEMS ||
           quality_wants_saving(self) || apps_want_saving(self) || queries_want_saving(self) ||
           privacy_wants_saving(self);
}

bool pipeline_needs_waking(const pipeline *self)
{
    return self->must_wake ||
           (self->lacks_catalog && self->shelf_count != shelf_count(self->host->catalogs));
}

bool pipeline_lacks_catalog(const pipeline *self)
{
    return self->lacks_catalog;
}

vehicle_status pipeline_status(const pipeline *self)
{
    vehicle_status status = self->status;
    status.health = health_copy(status.health);
    for (size_t i = 0; i < self->tracks.tracks.count; i++) {
        int64_t time_us = self->tracks.tracks.items[i].latest.time_us;
        status.newest_us = i == 0 ? time_us : MAX(status.newest_us, time_us);
    }
    return status;
}

void pipeline_latest(const pipeline *self, latest_list *latest)
{
    for (size_t i = 0; i < self->tracks.tracks.count; i++) {
        const track *along = &self->tracks.tracks.items[i];
        const sample *item = &along->latest;
        if (!privacy_hides(self, &along->catalog->signals->items[item->signal], item->time_us))
            array_push(latest, (latest_sample){shelf_share(along->catalog), *item});
    }
}
