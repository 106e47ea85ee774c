/* Keeps off-duty positions from all later stages, and erases periods.
 *
 * History keeps the positions, and its readers withhold them alike. So a duty event that comes
 * late, or a change of the setting, is only another revision of history.
 */
#include "server/stream/pipeline/state.h"

#include "common/signal/business_event.h"
#include "server/apps/sums.h"
#include "server/stream/archive/excise.h"
#include "server/stream/archive/scan.h"
#include "server/stream/duty.h"
#include "server/stream/privacy_order.h"

#include <stdio.h>
#include <string.h>

enum { EVENTS_PER_PAGE = 256 };

struct vehicle_privacy {
    withholder guard;
    bool has_new_setting;
    duty_list marks; /* these three wait for the next save */
    stretch unsure;  /* where what is withheld has changed */
    ARRAY(privacy_order) erasures;
};

static vehicle_privacy *privacy_of(pipeline *self)
{
    if (!self->privacy) {
        self->privacy = memory_new(1, sizeof *self->privacy);
        self->privacy->guard = (withholder){self->host->store, self->vehicle, &self->privacy->marks,
                                            .is_decided = true};
    }
    return self->privacy;
}

void privacy_load(pipeline *self)
{
    if (history_withholds(self->host->store, self->vehicle))
        privacy_of(self)->guard.withholds = true;
}

void privacy_free(pipeline *self)
{
    if (self->privacy) {
        free(self->privacy->marks.items);
        free(self->privacy->erasures.items);
    }
    free(self->privacy);
    self->privacy = NULL;
}

bool privacy_hides(const pipeline *self, const signal_def *signal, int64_t time_us)
{
    return self->privacy && withholder_hides(&self->privacy->guard, time_us) &&
           signal_tells_position(signal);
}

void privacy_sift(const pipeline *self, batch *next)
{
    if (!self->privacy)
        return;
    size_t kept = 0;
    for (const sample *item = next->samples; item < next->samples + next->count; item++)
        if (!privacy_hides(self, &next->catalog->signals->items[item->signal], item->time_us))
            next->samples[kept++] = *item;
    next->count = kept;
}

static void note_duty(pipeline *self, const Wire__Event *event, const feed_note *note, bool is_on)
{
    vehicle_privacy *privacy = privacy_of(self);
    duty_mark mark = {self->vehicle, note->time_us, note->id, is_on};
    snprintf(mark.driver, sizeof mark.driver, "%s", event_field_text(event, "driver"));
    array_push(&privacy->marks, mark);
    privacy->guard.from_us = privacy->guard.to_us = 0;
    if (!privacy->guard.withholds)
        return;
    /* It may also decide whether the duty_off after it counts. */
    int64_t to_us = note->time_us;
    for (int spans = 0; spans < 2 && to_us < INT64_MAX; spans++)
        to_us = duty_at(self->host->store, self->vehicle, to_us, &privacy->marks).to_us;
    stretch_include(&privacy->unsure, note->time_us, to_us);
}

void privacy_take_event(pipeline *self, const Wire__Event *event, feed_note *note)
{
    bool is_on = strcmp(event->type, EVENT_DUTY_ON) == 0;
    if (is_on || strcmp(event->type, EVENT_DUTY_OFF) == 0)
        note_duty(self, event, note, is_on);
    buffer stripped = {0};
    if (self->privacy && withholder_hides(&self->privacy->guard, note->time_us) &&
        event_strip_position(note->body, &stripped)) {
        buffer_free(&self->host->encoded);
        self->host->encoded = stripped;
        note->body = buffer_bytes(&stripped);
    }
}

bool privacy_take_order(pipeline *self, const journal_entry *entry)
{
    privacy_order order;
    if (!privacy_order_read(entry, &order))
        return false;
    vehicle_privacy *privacy = privacy_of(self);
    if (order.action == PRIVACY_ERASE) {
        array_push(&privacy->erasures, order);
    } else if (privacy->guard.withholds != (order.action == PRIVACY_WITHHOLD)) {
        privacy->guard.withholds = order.action == PRIVACY_WITHHOLD;
        privacy->has_new_setting = true;
        stretch_include(&privacy->unsure, INT64_MIN, INT64_MAX);
    }
    return true;
}

bool privacy_wants_saving(const pipeline *self)
{
    const vehicle_privacy *privacy = self->privacy;
    return privacy && (privacy->has_new_setting || privacy->marks.count || privacy->erasures.count);
}

typedef struct {
    pipeline *pipeline;
    stored_event place;
    buffer stripped;
} event_sweep;

static void strip_event(void *context, const stored_event *event)
{
    event_sweep *self = context;
    self->place = *event;
    buffer_clear(&self->stripped);
    if (!withholder_hides(&self->pipeline->privacy->guard, event->time_us) ||
        !event_strip_position(event->body, &self->stripped))
        return;
    self->place.body = buffer_bytes(&self->stripped);
    history_replace_event_body(self->pipeline->host->store, &self->place);
}

static void revise(pipeline *self, int64_t from_us, int64_t to_us)
{
    tracks_revise(&self->tracks, self->host->settings, from_us, to_us);
    queries_lose_samples(self, from_us, to_us);
}

/* A duty event that is newer than all samples revises nothing. */
static void settle_withheld(pipeline *self, stretch unsure)
{
    history *store = self->host->store;
    if (unsure.from_us == INT64_MIN)
        unsure.from_us = duty_at(store, self->vehicle, -END_OF_TIME_US, NULL).to_us;
    if (unsure.from_us == INT64_MAX)
        return;
    event_sweep sweep = {self, {self->vehicle, unsure.from_us - 1, INT64_MAX}};
    while (history_read_events(
               store, &(stored_event){self->vehicle, sweep.place.time_us, sweep.place.id},
               unsure.to_us, EVENTS_PER_PAGE, strip_event, &sweep) == EVENTS_PER_PAGE)
        continue;
    buffer_free(&sweep.stripped);
    int64_t newest_us = MAX(self->now_us, unsure.from_us);
    if (history_has_samples(store, self->vehicle, unsure.from_us,
                            MIN(unsure.to_us, END_OF_TIME_US)))
        revise(self, unsure.from_us, MIN(unsure.to_us, newest_us));
}

static void erase_period(pipeline *self, const privacy_order *order)
{
    int64_t from_us = MAX(order->from_us, -TIME_LIMIT_US), to_us = MIN(order->to_us, TIME_LIMIT_US);
    excise_period(self->host->store, self->host->catalogs, self->vehicle, from_us, to_us);
    history_delete_frozen_slices(self->host->store, self->vehicle, time_floor(from_us, BUCKET_US),
                                 to_us);
    tracks_forget_period(&self->tracks, from_us, to_us);
    quality_lose_samples(self);
    apps_recompute(self, from_us, to_us); /* so that readers wait for it */
    revise(self, from_us, MIN(to_us, MAX(self->now_us + FUTURE_TOLERANCE_US, from_us)));
    while (self->lanes.count > 0) /* they hold copies of their open chains */
        lane_free(self->lanes.items[--self->lanes.count]);
    self->must_wake = true; /* which counts the waiting records anew */
}

void privacy_settle(pipeline *self)
{
    vehicle_privacy *privacy = self->privacy;
    if (!privacy_wants_saving(self))
        return;
    history *store = self->host->store;
    save_items(self);
    while (privacy->marks.count > 0)
        history_put_duty(store, &privacy->marks.items[--privacy->marks.count]);
    if (privacy->has_new_setting)
        history_set_withholding(store, self->vehicle, privacy->guard.withholds);
    if (privacy->unsure.exists)
        settle_withheld(self, privacy->unsure);
    for (size_t i = 0; i < privacy->erasures.count; i++)
        erase_period(self, &privacy->erasures.items[i]);
    bool withholds = privacy->guard.withholds;
    privacy_free(self);
    if (withholds)
        privacy_of(self)->guard.withholds = true;
}
