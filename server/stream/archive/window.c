#include "server/stream/archive/window.h"

#include "common/record/limits.h"
#include "server/stream/archive/merge.h"
#include "server/stream/duty.h"
#include "server/stream/posted.h"

enum {
    WINDOW_SAMPLES = 1 << 18, /* a window takes in blocks until they hold so many, wanted or not */
    MAX_HELD = 1 << 21,       /* with more wanted samples than these, it is halved */
    FIRST_PAGE = 256,
};

/* A chain's samples lie up to its span on either side of its origin. */
#define CHAIN_REACH_US (2 * CHAIN_MAX_SPAN_US)

/* A chain or a segment. */
typedef struct {
    uint64_t epoch, samples;
    int64_t from_us, to_us;
    const chain_info *chain;
    const segment_info *segment;
} block;

typedef struct {
    chain_list chains;
    segment_list segments;
    ARRAY(block) blocks;
    int64_t from_us, to_us; /* the window; `to_us` is not included */
} plan;

void window_free(window *self)
{
    free(self->samples.items);
    free(self->epoch.items);
    chain_replay_free(&self->replay);
    segment_reader_free(&self->segments);
}

/* Ends the window where a full page leaves off. */
static void list_blocks(const window *self, plan *next, size_t page)
{
    next->chains.count = next->segments.count = 0;
    next->to_us = self->end_us;
    chain_info before = {.lane.vehicle = self->vehicle,
                         .kind = CHAIN_SAMPLES,
                         .from_us = self->next_us - CHAIN_REACH_US - 1};
    history_list_chains(self->store, &before, page, &next->chains);
    history_list_segments(self->store, self->vehicle, self->next_us, self->end_us, page,
                          &next->segments);
    if (next->chains.count == page)
        next->to_us = MIN(next->to_us, next->chains.items[page - 1].from_us);
    if (next->segments.count == page)
        next->to_us = MIN(next->to_us, next->segments.items[page - 1].from_us);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_start(const void *a, const void *b)
{
    const block *left = a, *right = b;
    if (left->from_us != right->from_us)
        return ORDER(left->from_us, right->from_us);
    if (left->chain && right->chain)
        return ORDER(left->chain, right->chain);
    return left->segment && right->segment ? ORDER(left->segment, right->segment)
           : left->segment                 ? -1
                                           : 1;
}

static int by_epoch(const void *a, const void *b)
{
    const block *left = a, *right = b;
    return left->epoch != right->epoch ? ORDER(left->epoch, right->epoch) : by_start(a, b);
}

static void add_block(plan *next, block added)
{
    if (added.to_us >= next->from_us && added.from_us < next->to_us)
        array_push(&next->blocks, added);
}

static void make_plan(const window *self, plan *next)
{
    next->from_us = next->to_us = self->next_us;
    for (size_t page = FIRST_PAGE; next->to_us <= next->from_us; page *= 2)
        list_blocks(self, next, page);
    for (size_t i = 0; i < next->chains.count; i++) {
        const chain_info *of = &next->chains.items[i];
        add_block(next, (block){of->lane.epoch, of->samples, of->from_us, of->to_us, .chain = of});
    }
    for (size_t i = 0; i < next->segments.count; i++) {
        const segment_info *of = &next->segments.items[i];
        add_block(next, (block){of->epoch, of->samples, of->from_us, of->to_us, .segment = of});
    }
    if (next->blocks.count == 0)
        return;
    block *blocks = next->blocks.items;
    qsort(blocks, next->blocks.count, sizeof *blocks, by_start);
    next->from_us = MAX(next->from_us, blocks->from_us);
    uint64_t samples = 0;
    for (size_t i = 0; i < next->blocks.count; samples += blocks[i++].samples)
        if (samples >= WINDOW_SAMPLES && blocks[i].from_us > next->from_us)
            next->to_us = MIN(next->to_us, blocks[i].from_us);
    qsort(blocks, next->blocks.count, sizeof *blocks, by_epoch);
}

/* Keeps those from `first` on that are within the window and, with `numbers`, wanted. */
static void keep_wanted(sample_list *samples, size_t first, const plan *next,
                        const uint32_t *numbers)
{
    size_t kept = first;
    for (size_t i = first; i < samples->count; i++) {
        sample item = samples->items[i];
        item.signal = numbers ? numbers[item.signal] : item.signal;
        if (item.signal != SIGNAL_UNWANTED && item.time_us >= next->from_us &&
            item.time_us < next->to_us)
            samples->items[kept++] = item;
    }
    samples->count = kept;
}

static void limit_memory(window *self, plan *next)
{
    while (self->samples.count + self->epoch.count > MAX_HELD && next->to_us - next->from_us > 1) {
        next->to_us = next->from_us + (next->to_us - next->from_us) / 2;
        keep_wanted(&self->samples, 0, next, NULL);
        keep_wanted(&self->epoch, 0, next, NULL);
    }
}

static void read_chain(window *self, plan *next, const chain_info *chain)
{
    self->replay.catalogs = self->catalogs;
    self->replay.store = self->store;
    if (!chain_replay_open(&self->replay, chain))
        return;
    const uint32_t *numbers = selection_numbers(self->signals, self->replay.cursor.catalog);
    for (size_t first = self->epoch.count;
         numbers && chain_replay_samples(&self->replay, &self->epoch); first = self->epoch.count) {
        keep_wanted(&self->epoch, first, next, numbers);
        limit_memory(self, next);
    }
}

static void read_segment(window *self, plan *next, const segment_info *segment)
{
    const shelved *taken = shelf_take(self->catalogs, self->store, &segment->catalog);
    if (!taken) {
        history_report_damage(self->store, "a segment's catalog");
        return;
    }
    const uint32_t *numbers = selection_numbers(self->signals, taken);
    size_t first = self->epoch.count;
    if (numbers)
        segment_read(&self->segments, self->store, segment, taken->signals->count, numbers,
                     &self->epoch);
    if (segment->from_us < next->from_us || segment->to_us >= next->to_us)
        keep_wanted(&self->epoch, first, next, NULL);
    limit_memory(self, next);
    shelf_return(taken);
}

static void withhold_positions(window *self)
{
    if (self->samples.count == 0 || !history_withholds(self->store, self->vehicle))
        return;
    withholder guard = {self->store, self->vehicle};
    size_t kept = 0;
    for (size_t i = 0; i < self->samples.count; i++) {
        const sample *item = &self->samples.items[i];
        if (!withholder_hides(&guard, item->time_us) ||
            !signal_tells_position(self->signals->signals.items[item->signal].def))
            self->samples.items[kept++] = *item;
    }
    self->samples.count = kept;
}

bool window_advance(window *self, error *err)
{
    plan next = {0};
    self->samples.count = 0;
    bool is_nested = history_in_transaction(self->store);
    if (!is_nested)
        history_begin_read(self->store);
    make_plan(self, &next);
    for (size_t i = 0; i < next.blocks.count; i++) {
        const block *of = &next.blocks.items[i];
        if (of->from_us < next.to_us && of->chain)
            read_chain(self, &next, of->chain);
        else if (of->from_us < next.to_us)
            read_segment(self, &next, of->segment);
        if (self->epoch.count > 0 && (i + 1 == next.blocks.count || of[1].epoch != of->epoch)) {
            samples_order(&self->epoch, self->signals);
            if (of->epoch == POSTED_EPOCH)
                samples_drop_repeats(&self->epoch, self->signals);
            samples_unite(&self->samples, &self->epoch, self->signals);
        }
    }
    withhold_positions(self);
    self->next_us = next.to_us;
    free(next.chains.items);
    free(next.segments.items);
    free(next.blocks.items);
    if (is_nested)
        return !history_has_failed(self->store) || error_set(err, "history cannot be read");
    return history_commit(self->store, err);
}
