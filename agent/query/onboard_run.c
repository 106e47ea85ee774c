/* Samples wait briefly, until no earlier one can come, and then go to the matchers in order. */
#include "agent/query/onboard_state.h"

#include <string.h>

/* Readings of different buses, and of the receiver, may come this far out of order. */
#define SKEW_US (200 * MILLISECOND_US)
#define ADVANCE_EVERY_US (100 * MILLISECOND_US)
/* A clock that goes back further than this starts afresh. */
#define MAX_STEP_BACK_US (2 * SECOND_US)

enum { MAX_WAITING = 1 << 16 };

typedef struct {
    onboard *onboard;
    size_t index;
} match_source;

static void capture(onboard *self, size_t index, const vehicle_event *match)
{
    const Wire__Query *definition = self->queries[index]->query->definition;
    int64_t from_us = match->time_us - (int64_t)definition->capture->before_us;
    int64_t to_us = match->time_us + (int64_t)definition->capture->after_us;
    bool has_samples = lookback_capture(&self->samples, index, from_us, to_us);
    bool has_frames = lookback_capture(&self->frames, index, from_us, to_us);
    if ((!has_samples && definition->capture->n_signals) ||
        (!has_frames && definition->capture->frames))
        self->outputs.events.take(
            self->outputs.events.context,
            &(vehicle_event){match->time_us, "capture_cut", {{"query", definition->name}}});
}

static void take_match(void *context, const query_match *match)
{
    const match_source *source = context;
    onboard *self = source->onboard;
    vehicle_event event = match->event;
    event.time_us -= self->base.offset_us;
    self->outputs.events.take(self->outputs.events.context, &event);
    if (match->query->definition->capture)
        capture(self, source->index, &event);
}

static void feed_matchers(onboard *self, const sample *next)
{
    const signal_def *signal = &self->catalog->signals.items[next->signal];
    for (EACH_BIT(index, self->uses[next->signal].readers)) {
        onboard_query *reader = self->queries[index];
        sample_source source = {
            input_map_find(&reader->inputs, &reader->alone, next->signal, signal), signal};
        matcher_take(reader->matcher, next, &source,
                     (match_sink){take_match, &(match_source){self, index}});
    }
}

static void evaluate_before(onboard *self, int64_t end_us)
{
    sample_list *waiting = &self->waiting;
    if (waiting->count == 0)
        return;
    samples_sort(waiting->items, waiting->count);
    size_t taken = 0;
    for (; taken < waiting->count && waiting->items[taken].time_us < end_us; taken++) {
        feed_matchers(self, &waiting->items[taken]);
        self->evaluated_us = waiting->items[taken].time_us;
    }
    for (EACH_BIT(index, self->running))
        matcher_flush(self->queries[index]->matcher,
                      (match_sink){take_match, &(match_source){self, index}});
    waiting->count -= taken;
    memmove(waiting->items, waiting->items + taken, waiting->count * sizeof(sample));
}

void onboard_drain(onboard *self)
{
    evaluate_before(self, INT64_MAX);
}

/* A match that is under way is not told a second time. */
static void start_afresh(onboard *self)
{
    onboard_drain(self);
    for (size_t i = 0; i < self->count; i++) {
        onboard_query *each = self->queries[i];
        if (!each)
            continue;
        bool was_matching = matcher_is_matching(each->matcher, 0);
        matcher_free(each->matcher);
        each->matcher = matcher_new(&each->alone);
        if (was_matching)
            matcher_skip_current(each->matcher, 0);
    }
    if (self->base.boot == 0) { /* else the input clock itself went on as it was */
        lookback_free(&self->samples);
        lookback_free(&self->frames);
    }
}

static void follow_clock(onboard *self, const onboard_moment *now)
{
    int64_t now_us = now->input_us + now->base.offset_us;
    bool is_broken = self->has_begun && (now->base.boot != self->base.boot ||
                                         now_us < self->now_us - MAX_STEP_BACK_US);
    if (is_broken)
        start_afresh(self);
    if (is_broken || !self->has_begun)
        self->now_us = self->evaluated_us = self->due_us = INT64_MIN;
    self->has_begun = true;
    self->base = now->base;
    self->now_us = MAX(self->now_us, now_us);
}

void onboard_advance(onboard *self, const onboard_moment *now)
{
    if (!self->running)
        return;
    int64_t settled_us = MIN(now->input_us - SKEW_US, collector_oldest_tap_us(now->source));
    evaluate_before(self, time_floor(settled_us + self->base.offset_us, self->tick_us));
    int64_t needed_us = settled_us - self->tick_us - self->longest_before_us;
    lookback_forget(&self->samples, needed_us);
    lookback_forget(&self->frames, needed_us);
}

/* One that comes too late for its own time counts at the next that is still open. */
static void add_waiting(onboard *self, sample next)
{
    next.time_us = MAX(time_floor(next.time_us + self->base.offset_us, self->tick_us),
                       self->evaluated_us + self->tick_us);
    array_push(&self->waiting, next);
}

void onboard_take(onboard *self, const tapped_list *tapped, const onboard_moment *now)
{
    if (!self->running)
        return;
    follow_clock(self, now);
    for (const tapped_sample *next = tapped->items; next < tapped->items + tapped->count; next++) {
        signal_use use = self->uses[next->sample.signal];
        if (use.readers)
            add_waiting(self, next->sample);
        if (use.capturers && !next->is_sent)
            lookback_add(&self->samples, &next->sample, use.capturers);
    }
    if (self->now_us >= self->due_us) {
        self->due_us = time_floor(self->now_us, ADVANCE_EVERY_US) + ADVANCE_EVERY_US;
        onboard_advance(self, now);
    }
    if (self->waiting.count >= MAX_WAITING)
        onboard_drain(self);
}

void onboard_take_frame(onboard *self, const bus_frame *frame)
{
    query_mask wanted_by = 0;
    for (EACH_BIT(index, self->frame_capturers))
        wanted_by |= (query_mask)id_filter_passes(&self->queries[index]->ids, frame->id) << index;
    if (wanted_by)
        lookback_add(&self->frames, frame, wanted_by);
}
