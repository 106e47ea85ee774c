/* A step reads each lane in one snapshot and codes it with no transaction open. It then swaps all
 * their rows in a short one. If anything that it read has gone meanwhile, it writes nothing.
 */
#include "server/stream/archive/compact.h"

#include "server/stream/archive/segment.h"
#include "server/stream/chain_cursor.h"
#include "server/stream/lane_state.h"

enum {
    SEGMENT_MAX_SAMPLES = 1 << 19,
    SEGMENT_SMALL = 1 << 15,     /* one with fewer samples is merged with others of its day */
    MERGE_MAX_SAMPLES = 1 << 20, /* read from older segments in one step */
    CHAIN_MAX_SAMPLES = 1 << 22, /* a larger chain stays as it is */
    PAGE_ROWS = 1024,
    STEP_MAX_LANES = 64,
    STEP_SAMPLES = 1 << 18, /* after which it takes no further lane */
};

/* While a lane goes on, its small segments gather for this long before they are merged. */
#define GATHERING_US (30 * MINUTE_US)

typedef struct {
    segment_info info;
    buffer content;
} new_segment;

typedef struct {
    history *store;
    shelf *catalogs;
    lane_name lane;
    int64_t resting_before_us; /* a lane with nothing received since has come to rest */
    buffer lane_state;
    bool is_lane_done, is_lane_going_on;

    const shelved *catalog;
    chain_list chains;
    segment_list merged;
    sample_list samples;
    int64_t received_us;
    ARRAY(new_segment) made;
} compaction;

/* False once the step has enough, or the chain is of another catalog. */
static bool add_chain(compaction *self, chain_replay *replay, const chain_info *chain)
{
    if (self->samples.count > 0 && self->samples.count + chain->samples > SEGMENT_MAX_SAMPLES)
        return false;
    if (!chain_replay_open(replay, chain) ||
        (self->catalog && self->catalog != replay->cursor.catalog))
        return false;
    if (!self->catalog)
        self->catalog = shelf_share(replay->cursor.catalog);
    while (chain_replay_samples(replay, &self->samples))
        continue;
    array_push(&self->chains, *chain);
    self->received_us = MAX(self->received_us, chain->received_us);
    return self->chains.count < PAGE_ROWS;
}

/* A chain is closed once the number after its last has come, since that belongs to another. */
static void read_closed_chains(compaction *self)
{
    lane_mark seen = {0};
    if (!lane_state_read(buffer_bytes(&self->lane_state), &seen, NULL))
        history_report_damage(self->store, "a lane's checkpoint");
    chain_replay replay = {self->catalogs, self->store};
    chain_list page = {0};
    bool has_room = true;
    for (uint64_t after = 0; has_room && !self->is_lane_done;) {
        page.count = 0;
        history_list_lane(self->store, &self->lane, after, PAGE_ROWS, &page);
        for (size_t i = 0; has_room && i < page.count; i++) {
            const chain_info *chain = &page.items[i];
            if (mark_has(&seen, chain->first + chain->count) && chain->samples <= CHAIN_MAX_SAMPLES)
                has_room = add_chain(self, &replay, chain);
            self->is_lane_going_on |= chain->received_us > self->resting_before_us;
            after = chain->first;
        }
        self->is_lane_done = has_room && page.count < PAGE_ROWS;
    }
    free(page.items);
    chain_replay_free(&replay);
    mark_free(&seen);
}

static bool belongs_with(const compaction *self, const segment_info *segment, int64_t from_us,
                         int64_t to_us)
{
    bool overlaps = segment->from_us < to_us && segment->to_us > from_us;
    bool gathers =
        self->is_lane_going_on && segment->received_us > self->received_us - GATHERING_US;
    return segment->epoch == self->lane.epoch && segment->source == self->lane.source &&
           hash_equal(&segment->catalog, &self->catalog->catalog->hash) &&
           (overlaps || (segment->samples < SEGMENT_SMALL && !gathers));
}

/* The older samples go first, so that those of one time keep the order in which they were sent. */
static void merge_segments(compaction *self)
{
    sample_list fresh = self->samples;
    samples_sort(fresh.items, fresh.count);
    int64_t from_us = fresh.items[0].time_us, to_us = fresh.items[fresh.count - 1].time_us;
    segment_list near = {0};
    history_list_segments(self->store, self->lane.vehicle, time_floor(from_us, DAY_US),
                          time_floor(to_us, DAY_US) + DAY_US, PAGE_ROWS, &near);
    segment_reader reader = {0};
    sample_list all = {0};
    for (size_t i = 0; i < near.count; i++) {
        const segment_info *segment = &near.items[i];
        if (!belongs_with(self, segment, from_us, to_us) ||
            all.count + segment->samples > MERGE_MAX_SAMPLES)
            continue;
        segment_read(&reader, self->store, segment, self->catalog->signals->count, NULL, &all);
        array_push(&self->merged, *segment);
        self->received_us = MAX(self->received_us, segment->received_us);
    }
    segment_reader_free(&reader);
    free(near.items);
    if (all.count == 0)
        return;
    for (size_t i = 0; i < fresh.count; i++)
        array_push(&all, fresh.items[i]);
    samples_sort(all.items, all.count);
    free(fresh.items);
    self->samples = all;
}

static void make_segments(compaction *self)
{
    const sample *samples = self->samples.items;
    for (size_t first = 0, end = 0; first < self->samples.count; first = end) {
        int64_t day_end_us = time_floor(samples[first].time_us, DAY_US) + DAY_US;
        while (end < self->samples.count && end - first < SEGMENT_MAX_SAMPLES &&
               samples[end].time_us < day_end_us)
            end++;
        new_segment made = {.info = {.vehicle = self->lane.vehicle,
                                     .epoch = self->lane.epoch,
                                     .source = self->lane.source,
                                     .catalog = self->catalog->catalog->hash,
                                     .samples = end - first,
                                     .from_us = samples[first].time_us,
                                     .to_us = samples[end - 1].time_us,
                                     .received_us = self->received_us}};
        segment_encode(samples + first, end - first, self->catalog->signals, &made.content);
        array_push(&self->made, made);
    }
}

/* False if something that it read has gone. */
static bool swap_rows(compaction *self)
{
    history_lock_vehicle(self->store, self->lane.vehicle);
    for (size_t i = 0; i < self->chains.count; i++)
        if (!history_delete_chain(self->store, &self->chains.items[i]))
            return false;
    for (size_t i = 0; i < self->merged.count; i++)
        if (!history_delete_segment(self->store, self->merged.items[i].id))
            return false;
    for (size_t i = 0; i < self->made.count; i++)
        history_put_segment(self->store, &self->made.items[i].info,
                            buffer_bytes(&self->made.items[i].content));
    if (self->is_lane_done)
        history_unqueue_lane(self->store, &self->lane, buffer_bytes(&self->lane_state));
    return true;
}

static bool commit(history *store, compaction *lanes, size_t count, uint64_t *archived, error *err)
{
    history_begin_unsynced(store);
    for (size_t i = 0; i < count; i++) {
        if (!swap_rows(&lanes[i]) && !history_has_failed(store)) {
            history_rollback(store);
            return true;
        }
    }
    if (!history_commit(store, err))
        return false;
    for (const compaction *lane = lanes; lane < lanes + count; lane++)
        for (size_t i = 0; i < lane->chains.count; i++)
            *archived += lane->chains.items[i].samples;
    return true;
}

static void free_compaction(compaction *self)
{
    for (size_t i = 0; i < self->made.count; i++)
        buffer_free(&self->made.items[i].content);
    free(self->made.items);
    free(self->merged.items);
    free(self->chains.items);
    shelf_return(self->catalog);
    buffer_free(&self->lane_state);
}

static bool prepare(compaction *self, error *err)
{
    history_begin_read(self->store);
    history_get_lane(self->store, &self->lane, &self->lane_state);
    read_closed_chains(self);
    if (self->samples.count > 0)
        merge_segments(self);
    bool has_read = history_commit(self->store, err);
    if (has_read)
        make_segments(self);
    else /* one damaged lane must not stop all others */
        history_unqueue_lane(self->store, &self->lane, buffer_bytes(&self->lane_state));
    return has_read;
}

/* Two lanes of one vehicle could both merge the same segment. */
static bool has_vehicle(const compaction *lanes, size_t count, uint32_t vehicle)
{
    for (size_t i = 0; i < count; i++)
        if (lanes[i].lane.vehicle == vehicle)
            return true;
    return false;
}

compact_result compact_step(history *store, shelf *catalogs, partition_set partitions,
                            int64_t queued_before_us, uint64_t *archived, error *err)
{
    lane_name queued[STEP_MAX_LANES];
    compaction lanes[STEP_MAX_LANES];
    size_t queued_count =
        history_list_queued_lanes(store, partitions, queued_before_us, STEP_MAX_LANES, queued);
    size_t count = 0;
    sample_list scratch = {0};
    bool worked = history_check(store, err);
    for (size_t i = 0, coded = 0; worked && i < queued_count && coded < STEP_SAMPLES; i++) {
        if (has_vehicle(lanes, count, queued[i].vehicle))
            continue;
        scratch.count = 0;
        compaction *next = &lanes[count++];
        *next = (compaction){store, catalogs, queued[i], queued_before_us, .samples = scratch};
        worked = prepare(next, err);
        scratch = next->samples;
        coded += scratch.count;
    }
    free(scratch.items);
    /* Holding one vehicle while it waits for another could deadlock with a checkpoint. */
    size_t together = history_has_many_writers(store) ? 1 : count;
    for (size_t i = 0; worked && i < count; i += together)
        worked = commit(store, lanes + i, together, archived, err);
    for (size_t i = 0; i < count; i++)
        free_compaction(&lanes[i]);
    return !worked ? COMPACT_FAILED : count > 0 ? COMPACT_WORKED : COMPACT_IDLE;
}
