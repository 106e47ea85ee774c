/* A vehicle's continuous queries.
 *
 * Samples that come in order go through a matcher at once. Any other sample marks its time as
 * dirty, and the next save runs the queries again over that stretch of history, which adds the
 * events that were missed and retracts those that no longer hold. A matcher is never saved: after a
 * restart or a change of queries, every sample is dirty until that run has built one.
 *
 * A match that began while the vehicle ran the query itself is the vehicle's to tell.
 */
#include "server/stream/pipeline/state.h"

#include "server/query/book.h"
#include "server/stream/archive/rerun.h"

enum { MAX_DIRTY_STRETCHES = 64, MAX_UNSAVED_EVENTS = 256 };

/* So that a change for the whole fleet does not save it all at once, 500 vehicles a second are
 * saved early for a matcher. The others get theirs at their next checkpoint. */
#define EARLY_SAVE_SHARE_US (2 * MILLISECOND_US)

struct query_watch {
    const roster *roster;
    matcher *matcher;
    int64_t newest_us;      /* of the samples that were not dated in the future */
    int64_t next_stored_us; /* the first in history that lies ahead of the matcher */
    ARRAY(stretch) dirty;
    bool wants_early_save;
    content_hash catalog; /* that `inputs` is for */
    input_map inputs;
};

static void drop_matcher(query_watch *self)
{
    matcher_free(self->matcher);
    self->matcher = NULL;
}

void queries_free(pipeline *self)
{
    query_watch *watch = self->queries;
    if (!watch)
        return;
    drop_matcher(watch);
    query_book_return_roster(self->host->queries, watch->roster);
    free(watch->dirty.items);
    free(watch->inputs.items);
    free(watch);
    self->queries = NULL;
}

static void follow_book(pipeline *self)
{
    query_book *book = self->host->queries;
    uint64_t revision = book ? query_book_revision(book) : 0;
    if (revision == self->query_revision)
        return;
    self->query_revision = revision;
    const roster *current = query_book_take_roster(book, self->vehicle);
    if (!current) {
        queries_free(self);
        return;
    }
    if (!self->queries)
        self->queries =
            memory_copy(&(query_watch){.newest_us = -END_OF_TIME_US}, sizeof(query_watch));
    query_watch *watch = self->queries;
    if (watch->roster != current) {
        drop_matcher(watch);
        watch->newest_us = -END_OF_TIME_US;
        watch->inputs.count = 0;
    }
    query_book_return_roster(book, watch->roster);
    watch->roster = current;
}

/* Stretches that would read the same samples are one. */
static bool is_near(const query_watch *self, const stretch *known, int64_t from_us, int64_t to_us)
{
    int64_t margin_us = 2 * self->roster->group.reach_us;
    return from_us <= known->to_us + margin_us && to_us >= known->from_us - margin_us;
}

static void mark_dirty(query_watch *self, int64_t from_us, int64_t to_us)
{
    size_t index = self->dirty.count;
    while (index > 0 && !is_near(self, &self->dirty.items[index - 1], from_us, to_us))
        index--;
    if (index == 0 && self->dirty.count < MAX_DIRTY_STRETCHES)
        array_push(&self->dirty, (stretch){0});
    stretch_include(&self->dirty.items[(index ? index : self->dirty.count) - 1], from_us, to_us);
}

static uint64_t raise_match(pipeline *self, const query_match *match)
{
    return raise_event(self, &(lane_name){.vehicle = self->vehicle, .source = match->query->tag},
                       &match->event);
}

static void take_live_match(void *context, const query_match *match)
{
    if (!match->began_on_board)
        raise_match(context, match);
}

static void ask_for_early_save(pipeline *self)
{
    int64_t *spent_us = &self->host->early_saves_us;
    if (llabs(*spent_us - self->now_us) > SECOND_US)
        *spent_us = self->now_us - SECOND_US;
    if (self->queries->wants_early_save || *spent_us > self->now_us)
        return;
    *spent_us += EARLY_SAVE_SHARE_US;
    self->queries->wants_early_save = true;
}

static void take_sample(pipeline *self, const batch *from, const sample *next,
                        const sample_source *source)
{
    query_watch *watch = self->queries;
    if (next->time_us > from->received_us + FUTURE_TOLERANCE_US) {
        watch->next_stored_us = MIN(watch->next_stored_us, next->time_us);
        mark_dirty(watch, next->time_us, next->time_us);
        return;
    }
    match_sink sink = {take_live_match, self};
    if (watch->matcher && next->time_us > watch->newest_us &&
        next->time_us + watch->roster->group.reach_us >= watch->next_stored_us) {
        matcher_flush(watch->matcher, sink);
        drop_matcher(watch);
    }
    watch->newest_us = MAX(watch->newest_us, next->time_us);
    if (!watch->matcher)
        ask_for_early_save(self);
    if (!watch->matcher || !matcher_take(watch->matcher, next, source, sink))
        mark_dirty(watch, next->time_us, next->time_us);
}

void queries_take(pipeline *self, const batch *next)
{
    follow_book(self);
    query_watch *watch = self->queries;
    if (!watch)
        return;
    const catalog *origin = next->catalog->catalog;
    if (!hash_equal(&watch->catalog, &origin->hash))
        watch->inputs.count = 0;
    watch->catalog = origin->hash;
    uint64_t evaluated = watch->matcher ? matcher_evaluations(watch->matcher) : 0;
    for (const sample *item = next->samples; item < next->samples + next->count; item++) {
        const signal_def *signal = &origin->signals.items[item->signal];
        uint16_t input =
            input_map_find(&watch->inputs, &watch->roster->group, item->signal, signal);
        if (input != NO_INPUT && item->quality != QUALITY_OUTLIER)
            take_sample(self, next, item, &(sample_source){input, signal, origin});
    }
    if (watch->matcher) {
        matcher_flush(watch->matcher, (match_sink){take_live_match, self});
        self->host->counters.query_evaluations += matcher_evaluations(watch->matcher) - evaluated;
    }
}

void queries_lose_samples(pipeline *self, int64_t from_us, int64_t to_us)
{
    follow_book(self);
    if (self->queries)
        mark_dirty(self->queries, from_us, to_us);
}

bool queries_want_saving(const pipeline *self)
{
    return self->queries && self->queries->wants_early_save;
}

/* The events that history has for a stretch, while that is run again. */
typedef struct {
    pipeline *pipeline;
    event_key_list stored; /* by time; one that is found again loses its source */
    size_t passed;
} comparison;

static void take_rerun_match(void *context, const query_match *match)
{
    comparison *self = context;
    if (match->began_on_board)
        return;
    uint64_t id = raise_match(self->pipeline, match);
    event_key *stored = self->stored.items;
    while (self->passed < self->stored.count && stored[self->passed].time_us < match->event.time_us)
        self->passed++;
    for (size_t i = self->passed;
         i < self->stored.count && stored[i].time_us == match->event.time_us; i++)
        if (stored[i].id == id && stored[i].source == match->query->tag)
            stored[i].source = 0;
    if (self->pipeline->items.count >= MAX_UNSAVED_EVENTS)
        save_items(self->pipeline);
}

static bool has_tag(const query_group *group, uint64_t tag)
{
    for (size_t i = 0; i < group->members.count; i++)
        if (group->members.items[i].query->tag == tag)
            return true;
    return false;
}

static void adopt_matcher(query_watch *self, rerun_end end)
{
    drop_matcher(self);
    self->matcher = end.matcher;
    self->newest_us = MAX(self->newest_us, end.last_us);
    self->next_stored_us = end.next_us;
}

/* A failure sticks to the store, and so undoes the whole save. */
static void run_again(pipeline *self, stretch dirty)
{
    query_watch *watch = self->queries;
    const query_group *group = &watch->roster->group;
    bool is_current = watch->newest_us >= dirty.from_us - group->reach_us &&
                      watch->newest_us <= dirty.to_us + group->reach_us;
    comparison found = {self};
    rerun_order order = {self->host->store,
                         self->host->catalogs,
                         self->vehicle,
                         group,
                         dirty.from_us,
                         MAX(dirty.to_us, is_current ? watch->newest_us : dirty.to_us) +
                             group->reach_us,
                         {take_rerun_match, &found},
                         .finds_next = is_current};
    history_list_derived_events(order.store, self->vehicle, order.from_us, order.to_us,
                                &found.stored);
    rerun *run = rerun_open(&order);
    scan_result result = SCAN_MORE;
    while (result == SCAN_MORE)
        result = rerun_step(run, &(error){0});
    save_items(self);
    for (size_t i = 0; result == SCAN_DONE && i < found.stored.count; i++)
        if (found.stored.items[i].source && has_tag(group, found.stored.items[i].source))
            retract_event(self, &found.stored.items[i]);
    rerun_end end = rerun_take_end(run);
    self->host->counters.query_evaluations += matcher_evaluations(end.matcher);
    if (is_current && result == SCAN_DONE)
        adopt_matcher(watch, end);
    else
        matcher_free(end.matcher);
    rerun_close(run);
    free(found.stored.items);
    self->host->counters.query_reruns++;
}

static int by_start(const void *a, const void *b)
{
    int64_t left = ((const stretch *)a)->from_us, right = ((const stretch *)b)->from_us;
    return (left > right) - (left < right);
}

void queries_settle(pipeline *self)
{
    query_watch *watch = self->queries;
    if (!watch || watch->dirty.count == 0)
        return;
    stretch *dirty = watch->dirty.items;
    qsort(dirty, watch->dirty.count, sizeof *dirty, by_start);
    for (size_t i = 0; i < watch->dirty.count; i++) {
        if (i + 1 < watch->dirty.count &&
            is_near(watch, &dirty[i], dirty[i + 1].from_us, dirty[i + 1].to_us))
            stretch_include(&dirty[i + 1], dirty[i].from_us, dirty[i].to_us);
        else
            run_again(self, dirty[i]);
    }
    watch->dirty.count = 0;
    watch->wants_early_save = false;
}
