#include "server/stream/archive/excise.h"

#include "common/base/clock.h"
#include "server/store/personal.h"
#include "server/stream/archive/segment.h"
#include "server/stream/chain_cursor.h"

typedef struct {
    history *store;
    shelf *catalogs;
    int64_t from_us, to_us;
    sample_list samples;
} excision;

/* What lies before the period and what lies after become segments, each within one day. */
static void keep_the_rest(excision *self, segment_info like, const shelved *taken)
{
    const sample *samples = self->samples.items;
    size_t count = self->samples.count;
    samples_sort(self->samples.items, count);
    buffer content = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        int64_t start_us = samples[first].time_us, end_us = time_floor(start_us, DAY_US) + DAY_US;
        bool is_cut = start_us >= self->from_us && start_us < self->to_us;
        if (start_us < self->to_us)
            end_us = MIN(end_us, is_cut ? self->to_us : self->from_us);
        while (end < count && samples[end].time_us < end_us)
            end++;
        if (is_cut)
            continue;
        like.catalog = taken->catalog->hash;
        like.samples = end - first;
        like.from_us = start_us;
        like.to_us = samples[end - 1].time_us;
        segment_encode(samples + first, end - first, taken->signals, &content);
        history_put_segment(self->store, &like, buffer_bytes(&content));
    }
    buffer_free(&content);
    self->samples.count = 0;
}

static void cut_segment(excision *self, const segment_info *segment)
{
    if (segment->from_us < self->from_us || segment->to_us >= self->to_us) {
        const shelved *taken = shelf_take(self->catalogs, self->store, &segment->catalog);
        if (!taken) {
            history_report_damage(self->store, "a segment's catalog");
            return;
        }
        segment_reader reader = {0};
        segment_read(&reader, self->store, segment, taken->signals->count, NULL, &self->samples);
        segment_reader_free(&reader);
        keep_the_rest(self, *segment, taken);
        shelf_return(taken);
    }
    history_delete_segment(self->store, segment->id);
}

static void cut_chain(excision *self, chain_info *chain)
{
    chain_replay replay = {self->catalogs, self->store};
    history_get_chain(self->store, chain, &replay.records);
    bool is_within = chain->from_us >= self->from_us && chain->to_us < self->to_us;
    if (chain->samples > 0 && !is_within && chain_replay_open(&replay, chain)) {
        while (chain_replay_samples(&replay, &self->samples))
            continue;
        keep_the_rest(self,
                      (segment_info){.vehicle = chain->lane.vehicle,
                                     .epoch = chain->lane.epoch,
                                     .source = chain->lane.source,
                                     .received_us = chain->received_us},
                      replay.cursor.catalog);
    }
    chain_replay_free(&replay);
    history_delete_chain(self->store, chain);
}

void excise_period(history *store, shelf *catalogs, uint32_t vehicle, int64_t from_us,
                   int64_t to_us)
{
    excision self = {store, catalogs, from_us, to_us};
    segment_list segments = {0};
    history_list_segments(store, vehicle, from_us, to_us, INT32_MAX, &segments);
    for (size_t i = 0; i < segments.count; i++)
        cut_segment(&self, &segments.items[i]);
    free(segments.items);
    chain_list chains = {0};
    history_list_chains_touching(store, vehicle, from_us, to_us, &chains);
    for (size_t i = 0; i < chains.count; i++)
        cut_chain(&self, &chains.items[i]);
    free(chains.items);
    history_delete_events(store, vehicle, from_us, to_us);
    free(self.samples.items);
}
