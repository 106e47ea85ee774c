#include "server/stream/pipeline/tracks.h"

#include "server/stream/feed_items.h"
#include "server/stream/import.h"
#include "server/stream/value.h"

#include <string.h>

enum { MAX_GAPS = 64 };

/* One batch on its way to the feed. */
typedef struct {
    track_table *table;
    pipeline_host *host;
    const batch *batch;
    sample_run run;
} passage;

void track_table_free(track_table *self)
{
    for (size_t i = 0; i < self->tracks.count; i++)
        shelf_return(self->tracks.items[i].catalog);
    free(self->tracks.items);
    free(self->gaps.items);
}

static uint64_t key_of(const shelved *taken, const sample *item)
{
    return taken->keys[item->signal] + item->sender;
}

static const signal_def *signal_of(const shelved *taken, const sample *item)
{
    return &taken->signals->items[item->signal];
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
    array_reserve(&self->tracks, ++self->tracks.count);
    track *made = &self->tracks.items[low];
    memmove(made + 1, made, (count - low) * sizeof *made);
    *made = (track){.key = key};
    return made;
}

void tracks_restore(track_table *self, track saved)
{
    saved.key = key_of(saved.catalog, &saved.latest);
    saved.fill.has_last = saved.latest.quality != QUALITY_INVALID;
    saved.fill.last_us = saved.latest.time_us;
    saved.fill.last_value = sample_value(signal_of(saved.catalog, &saved.latest), &saved.latest);
    array_push(&self->tracks, saved);
}

void tracks_forget(track_table *self, uint64_t source)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->tracks.count; i++) {
        if (import_source(self->tracks.items[i].epoch) == source)
            shelf_return(self->tracks.items[i].catalog);
        else
            self->tracks.items[kept++] = self->tracks.items[i];
    }
    self->tracks.count = kept;
}

/* An import is announced as one revision, so that it cannot push live data out of the feed. */
static void publish(passage *self, const sample *item, sample_standing standing)
{
    array_push(&self->host->repaired, (repaired_sample){*item, self->batch->catalog, standing});
    if (self->batch->is_imported)
        return;
    feed_write_sample(&self->run, item, standing, &self->host->payload);
    stream_counters *counters = &self->host->counters;
    counters->samples += item->quality != QUALITY_FILLED;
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
    for (size_t i = 0; i < self->table->gaps.count; i++) {
        filled_gap gap = self->table->gaps.items[i];
        if (gap.key != key || late->time_us <= gap.from_us || late->time_us >= gap.to_us)
            continue;
        sample made = {.signal = late->signal, .sender = late->sender, .quality = QUALITY_FILLED};
        for (made.time_us = gap.from_us + gap.beat_us;
             fill_fits(made.time_us, gap.to_us, gap.beat_us); made.time_us += gap.beat_us)
            publish(self, &made, SAMPLE_RETRACTED);
        stretch_set_include(&self->table->revised, gap.from_us, gap.to_us);
        drop_gap(self->table, i);
        return;
    }
}

static void fill_up_to(passage *self, track *along, const sample *next)
{
    sample_list *filled = &self->host->filled;
    filled->count = 0;
    filled_gap gap = {along->key, along->fill.last_us, next->time_us};
    gap.beat_us = fill_before(&along->fill, signal_of(self->batch->catalog, next), next,
                              self->host->settings->fill_limit_us, filled);
    if (filled->count == 0 || self->batch->is_imported)
        return;
    for (size_t i = 0; i < filled->count; i++)
        publish(self, &filled->items[i], SAMPLE_IN_TURN);
    if (self->table->gaps.count == MAX_GAPS)
        drop_gap(self->table, 0);
    array_push(&self->table->gaps, gap);
}

static bool repeats_latest(const track *along, const batch *from, const sample *item)
{
    return item->time_us == along->latest.time_us && from->epoch != along->epoch &&
           sample_repeats(signal_of(from->catalog, item), item,
                          signal_of(along->catalog, &along->latest), &along->latest);
}

static void take_sample(passage *self, const sample *item)
{
    const batch *from = self->batch;
    if (item->time_us > from->received_us + FUTURE_TOLERANCE_US) {
        publish(self, item, SAMPLE_FUTURE);
        return;
    }
    if (item->quality == QUALITY_OUTLIER) {
        publish(self, item, SAMPLE_IN_TURN);
        return;
    }
    track *along = open_track(self->table, key_of(from->catalog, item));
    if (!along) {
        self->host->counters.samples_untracked++;
        publish(self, item, SAMPLE_IN_TURN);
    } else if (along->catalog && item->time_us < along->latest.time_us) {
        if (!from->is_imported)
            retract_gap(self, along->key, item);
        stretch_set_include(&self->table->revised, item->time_us, item->time_us);
        publish(self, item, SAMPLE_LATE);
    } else if (!along->catalog || !repeats_latest(along, from, item)) {
        fill_up_to(self, along, item);
        if (along->catalog != from->catalog) {
            shelf_return(along->catalog);
            along->catalog = shelf_share(from->catalog);
        }
        along->epoch = from->epoch;
        along->latest = *item;
        publish(self, item, SAMPLE_IN_TURN);
    }
}

void tracks_take(track_table *self, pipeline_host *host, uint32_t vehicle, const batch *next)
{
    passage passing = {self, host, next};
    host->repaired.count = 0;
    feed_write_run(&passing.run, &next->catalog->catalog->hash, &host->payload);
    size_t empty_size = host->payload.size;
    for (size_t i = 0; i < next->count; i++)
        take_sample(&passing, &next->samples[i]);
    if (next->is_imported)
        stretch_set_include(&self->revised, next->samples[0].time_us,
                        next->samples[next->count - 1].time_us);
    if (host->payload.size > empty_size)
        feed_append(host->feed, &(feed_entry){FEED_SAMPLES, vehicle, buffer_bytes(&host->payload)});
}

void tracks_settle(track_table *self, pipeline_host *host, uint32_t vehicle)
{
    (void)self, (void)vehicle;
    host->repaired.count = 0;
}
