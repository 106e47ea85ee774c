#include "server/stream/pipeline/tracks.h"

#include "server/stream/archive/scan_repair.h"
#include "server/stream/feed_items.h"
#include "server/stream/import.h"
#include "server/stream/value.h"

#include <string.h>

enum { MAX_GAPS = 64 };

/* Samples of one catalog on their way to the feed. */
typedef struct {
    track_table *table;
    pipeline_host *host;
    uint32_t vehicle;
    const shelved *catalog;
    bool is_imported;
    sample_run run;
    size_t empty_size;
    stretch upset; /* the times of samples that were out of order */
} passage;

void track_table_free(track_table *self)
{
    for (size_t i = 0; i < self->tracks.count; i++)
        shelf_return(self->tracks.items[i].catalog);
    free(self->tracks.items);
    free(self->gaps.items);
    shelf_return(self->gap_catalog);
    repairer_free(&self->repair);
}

static uint64_t key_of(const shelved *taken, const sample *item)
{
    return taken->keys[item->signal] + item->sender;
}

static const signal_def *signal_of(const shelved *taken, const sample *item)
{
    return &taken->signals->items[item->signal];
}

/* In small steps, as every vehicle has this. */
static void make_room_for_track(track_table *self)
{
    if (self->tracks.items && self->tracks.count < self->tracks.capacity)
        return;
    self->tracks.capacity += self->tracks.count / 8 + 2;
    self->tracks.items = memory_resize(self->tracks.items, self->tracks.capacity, sizeof(track));
}

/* A new track has no catalog. NULL where there is no room for one. */
static track *open_track(track_table *self, uint64_t key)
{
    size_t low = 0, count = self->tracks.count;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (self->tracks.items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < count && self->tracks.items[low].key == key)
        return &self->tracks.items[low];
    if (count == MAX_TRACKS)
        return NULL;
    make_room_for_track(self);
    self->tracks.count++;
    track *made = &self->tracks.items[low];
    memmove(made + 1, made, (count - low) * sizeof *made);
    *made = (track){.key = key};
    return made;
}

void tracks_restore(track_table *self, track saved)
{
    saved.key = key_of(saved.catalog, &saved.latest);
    int64_t seen_us = saved.repair.seen_us;
    self->newest_us = self->tracks.count ? MAX(self->newest_us, seen_us) : seen_us;
    make_room_for_track(self);
    self->tracks.items[self->tracks.count++] = saved;
}

/* A search mispredicts at each step, and a signal is nearly always where it was the last time. */
static track *open_track_of(passage *self, const shelved *taken, const sample *item)
{
    track_table *table = self->table;
    uint64_t key = key_of(taken, item);
    uint16_t *hint = &self->host->track_hints[key % COUNT_OF(self->host->track_hints)];
    if (*hint < table->tracks.count && table->tracks.items[*hint].key == key)
        return &table->tracks.items[*hint];
    track *found = open_track(table, key);
    *hint = found ? (uint16_t)(found - table->tracks.items) : 0;
    return found;
}

static void forget(track_table *self, uint64_t source, int64_t from_us, int64_t to_us)
{
    size_t count = self->tracks.count;
    self->tracks.count = 0;
    for (size_t i = 0; i < count; i++) {
        const track *along = &self->tracks.items[i];
        if (import_source(along->epoch) == source ||
            (along->latest.time_us >= from_us && along->latest.time_us < to_us))
            shelf_return(along->catalog);
        else
            tracks_restore(self, *along);
    }
}

void tracks_forget(track_table *self, uint64_t source)
{
    forget(self, source, 0, 0);
}

void tracks_forget_period(track_table *self, int64_t from_us, int64_t to_us)
{
    forget(self, 0, from_us, to_us);
}

void tracks_revise(track_table *self, const stream_settings *settings, int64_t from_us,
                   int64_t to_us)
{
    int64_t reached_us = to_us + repair_memory_us(settings->fill_limit_us);
    int64_t given_us = self->tracks.count ? MAX(self->newest_us, to_us) : to_us;
    stretch_include(&self->unsure, from_us, reached_us);
    stretch_set_include(&self->revised, from_us - repair_foresight_us(settings->fill_limit_us),
                        MIN(reached_us, given_us));
}

static void open_passage(passage *self)
{
    feed_write_run(&self->run, &self->catalog->catalog->hash, &self->host->payload);
    self->empty_size = self->host->payload.size;
}

static void close_passage(passage *self)
{
    pipeline_host *host = self->host;
    if (self->upset.exists)
        tracks_revise(self->table, host->settings, self->upset.from_us, self->upset.to_us);
    if (host->payload.size > self->empty_size)
        feed_append(host->feed,
                    &(feed_entry){FEED_SAMPLES, self->vehicle, buffer_bytes(&host->payload)});
}

/* An import is announced as one revision, so that it cannot push live data out of the feed. */
static void publish(passage *self, const sample *item, sample_standing standing)
{
    array_push(&self->host->repaired, (repaired_sample){*item, self->catalog, standing});
    if (self->is_imported)
        return;
    feed_write_sample(&self->run, item, standing, &self->host->payload);
    stream_counters *counters = &self->host->counters;
    counters->samples += item->quality != QUALITY_FILLED;
    counters->samples_flawed += item->flaw != FLAW_NONE;
    counters->samples_filled += item->quality == QUALITY_FILLED && standing == SAMPLE_IN_TURN;
    counters->samples_late += standing == SAMPLE_LATE;
    counters->samples_future += standing == SAMPLE_FUTURE;
    counters->samples_retracted += standing == SAMPLE_RETRACTED;
}

static void drop_gap(track_table *self, size_t index)
{
    memmove(self->gaps.items + index, self->gaps.items + index + 1,
            (--self->gaps.count - index) * sizeof(filled_gap));
}

static void retract_gap(passage *self, uint64_t key, const sample *late)
{
    repairer_cancel(&self->table->repair, key, late->time_us);
    for (size_t i = 0; i < self->table->gaps.count; i++) {
        filled_gap known = self->table->gaps.items[i];
        if (known.key != key || late->time_us <= known.from_us || late->time_us >= known.to_us)
            continue;
        sample made = {.signal = late->signal, .sender = late->sender, .quality = QUALITY_FILLED};
        for (made.time_us = known.from_us + known.beat_us;
             gap_fits(made.time_us, known.to_us, known.beat_us); made.time_us += known.beat_us)
            publish(self, &made, SAMPLE_RETRACTED);
        drop_gap(self->table, i);
        return;
    }
}

static bool is_unsure(const track_table *self, int64_t time_us)
{
    return self->unsure.exists && time_us <= self->unsure.to_us;
}

static void fill_due(passage *self, int64_t time_us)
{
    track_table *table = self->table;
    sample_list *filled = &self->host->filled;
    filled->count = 0;
    for (gap done; repairer_fill(&table->repair, time_us, &done, filled); filled->count = 0) {
        for (size_t i = 0; i < filled->count; i++)
            publish(self, &filled->items[i], SAMPLE_IN_TURN);
        if (repairer_was_upset(&table->repair) || self->is_imported ||
            is_unsure(table, done.from_us))
            stretch_set_include(&table->revised, done.from_us, done.to_us);
        if (self->is_imported)
            continue;
        if (table->gaps.count == MAX_GAPS)
            drop_gap(table, 0);
        array_push(&table->gaps, (filled_gap){done.track, done.from_us, done.to_us, done.beat_us});
    }
}

/* Should more come that bears on them, they are revised. */
static void fill_all(track_table *self, pipeline_host *host, uint32_t vehicle)
{
    passage passing = {self, host, vehicle, self->gap_catalog, self->are_gaps_imported};
    if (self->repair.pending.count == 0)
        return;
    open_passage(&passing);
    fill_due(&passing, INT64_MAX);
    close_passage(&passing);
}

static bool repeats_latest(const track *along, const batch *from, const sample *item)
{
    return item->time_us == along->latest.time_us &&
           sample_repeats(signal_of(from->catalog, item), item,
                          signal_of(along->catalog, &along->latest), &along->latest);
}

static void take_in_turn(passage *self, const batch *from, const instant *now, track *along,
                         sample item)
{
    repair_track repaired = {along->key, &along->repair, signal_of(from->catalog, &item),
                             from->catalog->roles[item.signal]};
    repairer_take(&self->table->repair, &repaired, now, self->host->settings->fill_limit_us, &item);
    publish(self, &item, SAMPLE_IN_TURN);
    along->epoch = from->epoch;
    if (item.quality == QUALITY_OUTLIER && along->catalog)
        return;
    if (along->catalog != from->catalog) {
        shelf_return(along->catalog);
        along->catalog = shelf_share(from->catalog);
    }
    along->latest = item.quality != QUALITY_OUTLIER
                        ? item
                        : (sample){item.time_us, 0, item.signal, item.sender, QUALITY_INVALID};
}

static void take_sample(passage *self, const batch *from, const instant *now, const sample *item)
{
    track_table *table = self->table;
    if (item->quality == QUALITY_OUTLIER) {
        publish(self, item, SAMPLE_IN_TURN);
        return;
    }
    table->newest_us = table->tracks.count ? MAX(table->newest_us, item->time_us) : item->time_us;
    track *along = open_track_of(self, from->catalog, item);
    if (!along) {
        self->host->counters.samples_untracked++;
        publish(self, item, SAMPLE_IN_TURN);
        return;
    }
    int64_t seen_us = along->repair.seen_us;
    if (!along->catalog || item->time_us > seen_us ||
        (item->time_us == seen_us && from->epoch == along->epoch)) {
        take_in_turn(self, from, now, along, *item);
    } else if (item->time_us < seen_us || !repeats_latest(along, from, item)) {
        if (!from->is_imported)
            retract_gap(self, along->key, item);
        stretch_include(&self->upset, item->time_us, item->time_us);
        publish(self, item, SAMPLE_LATE);
    }
}

/* Gives the first sample of the next time. */
static const sample *take_instant(passage *self, const batch *from, const sample *first)
{
    instant now = {first->time_us};
    const sample *end = first;
    for (; end < from->samples + from->count && end->time_us == now.time_us; end++)
        if (from->catalog->roles[end->signal] != ROLE_OTHER)
            instant_add(&now, from->catalog->roles[end->signal], signal_of(from->catalog, end),
                        end);
    repairer *repair = &self->table->repair;
    if (repair->pending.count > 0)
        fill_due(self, now.time_us);
    repairer_judge(repair, &now);
    for (const sample *item = first; item < end; item++)
        take_sample(self, from, &now, item);
    if (repairer_was_upset(repair))
        stretch_include(&self->upset, now.time_us, now.time_us);
    return end;
}

static void take_future(passage *self, const batch *from, const sample *item)
{
    if (item->time_us < from->received_us + DAY_US)
        stretch_include(&self->table->future, item->time_us, item->time_us);
    publish(self, item, SAMPLE_FUTURE);
}

/* Samples were taken between those times. `before_us` was the newest until then. */
static void check_certainty(passage *self, int64_t before_us, int64_t from_us, int64_t to_us)
{
    track_table *table = self->table;
    if (is_unsure(table, from_us)) /* joined to the stretch before */
        stretch_set_include(&table->revised, CLAMP(before_us, from_us - MINUTE_US, from_us),
                            MIN(to_us, table->unsure.to_us));
    stretch *future = &table->future;
    int64_t foresight_us = repair_foresight_us(self->host->settings->fill_limit_us);
    if (!future->exists || to_us + foresight_us < future->from_us)
        return;
    stretch_include(&self->upset, future->from_us, MIN(future->to_us, to_us + foresight_us));
    future->from_us = MAX(future->from_us, to_us);
    future->exists = future->from_us < future->to_us;
}

void tracks_take(track_table *self, pipeline_host *host, uint32_t vehicle, const batch *next)
{
    host->repaired.count = 0;
    if (self->gap_catalog != next->catalog || self->are_gaps_imported != next->is_imported) {
        fill_all(self, host, vehicle);
        shelf_return(self->gap_catalog);
        self->gap_catalog = shelf_share(next->catalog);
        self->are_gaps_imported = next->is_imported;
    }
    passage passing = {self, host, vehicle, next->catalog, next->is_imported};
    open_passage(&passing);
    const sample *first = next->samples, *item = first, *end = first + next->count;
    int64_t before_us = self->tracks.count ? self->newest_us : first->time_us;
    while (item < end && item->time_us <= next->received_us + FUTURE_TOLERANCE_US)
        item = take_instant(&passing, next, item);
    if (item > first)
        check_certainty(&passing, before_us, first->time_us, item[-1].time_us);
    for (; item < end; item++)
        take_future(&passing, next, item);
    if (next->is_imported)
        stretch_set_include(&self->revised, first->time_us, end[-1].time_us);
    close_passage(&passing);
}

/* A failure stays in the store, which fails the save. */
static void relearn(track_table *self, pipeline_host *host, uint32_t vehicle)
{
    scan_query query = {.vehicle = vehicle,
                        .from_us = self->newest_us,
                        .to_us = self->newest_us + 1,
                        .fill_limit_us = host->settings->fill_limit_us,
                        .cleans = true,
                        .stops_at_end = true};
    scan *reading = scan_open(host->store, host->catalogs, &query);
    sample_span ignored;
    error err;
    while (scan_next(reading, SIZE_MAX, &ignored, &err) == SCAN_MORE)
        continue;
    self->repair.state = *scan_vehicle_repair(reading);
    for (size_t i = 0; i < self->tracks.count; i++) {
        track *along = &self->tracks.items[i];
        int64_t seen_us = along->repair.seen_us;
        const track_repair *learned = scan_track_repair(
            reading, along->catalog->keys[along->latest.signal], along->latest.sender);
        along->repair = learned ? *learned : (track_repair){.seen_us = seen_us};
    }
    scan_close(reading);
    host->counters.repair_restarts++;
}

void tracks_settle(track_table *self, pipeline_host *host, uint32_t vehicle)
{
    host->repaired.count = 0;
    fill_all(self, host, vehicle);
    if (self->tracks.count == 0) {
        self->repair.state = (vehicle_repair){0};
        self->unsure.exists = false;
    } else if (self->unsure.exists && self->unsure.to_us > self->newest_us) {
        relearn(self, host, vehicle);
        self->unsure.to_us = self->newest_us;
    }
}
