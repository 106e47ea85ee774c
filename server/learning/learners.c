#include "server/learning/learners.h"

#include "common/base/log.h"
#include "common/record/event_record.h"
#include "server/store/learned.h"
#include "server/stream/posted.h"
#include "server/ticker.h"

#include <pthread.h>
#include <stdio.h>

#define STYLES_NAME "styles 1"
#define SAVE_EVERY_US (2 * SECOND_US)

enum { MAX_WAITING_TRIPS = 1 << 17, MAX_WAITING_STYLES = 1 << 17 };

typedef struct {
    drift_trip trip;
    uint32_t vehicle;
    bool is_electric;
} waiting_trip;

typedef ARRAY(waiting_trip) trip_list;
typedef ARRAY(kmeans_point) style_list;

struct learners {
    learner_feed feed;
    journal *events;
    ticker *saver;

    pthread_mutex_t saving; /* guards these three; taken before `lock` */
    history *store;
    trip_list taken; /* until they are committed */
    style_list taken_styles;

    pthread_mutex_t lock; /* guards the rest */
    kmeans styles;        /* as stored, and all that came since */
    style_list new_styles;
    trip_list trips;
    uint64_t trips_dropped;
};

static void take_style(void *context, const kmeans_point *style)
{
    learners *self = context;
    pthread_mutex_lock(&self->lock);
    kmeans_learn(&self->styles, style);
    if (self->new_styles.count < MAX_WAITING_STYLES)
        array_push(&self->new_styles, *style);
    pthread_mutex_unlock(&self->lock);
}

static void take_trip(void *context, uint32_t vehicle, const drift_trip *trip, bool is_electric)
{
    learners *self = context;
    pthread_mutex_lock(&self->lock);
    if (self->trips.count < MAX_WAITING_TRIPS)
        array_push(&self->trips, (waiting_trip){*trip, vehicle, is_electric});
    else
        self->trips_dropped++;
    pthread_mutex_unlock(&self->lock);
}

/* Raised again after a failed commit, it is the same event. */
static bool raise_alarm(learners *self, const waiting_trip *last, const drift_alarm *alarm,
                        error *err)
{
    char change[32], now[32], usual[32], distance[32];
    snprintf(change, sizeof change, "%.0f",
             100 * (alarm->now_per_100km / alarm->usual_per_100km - 1));
    snprintf(now, sizeof now, "%.1f", alarm->now_per_100km);
    snprintf(usual, sizeof usual, "%.1f", alarm->usual_per_100km);
    snprintf(distance, sizeof distance, "%.0f", alarm->distance_km);
    vehicle_event event = {last->trip.end_us,
                           "consumption_drift",
                           {{"change_pct", change},
                            {"now", now},
                            {"usual", usual},
                            {"unit", last->is_electric ? "kWh/100km" : "L/100km"},
                            {"over_km", distance}}};
    Wire__Record head = WIRE__RECORD__INIT;
    head.lane = WIRE__LANE__EVENTS;
    head.time_us = event.time_us;
    buffer record = {0};
    event_record_append(head, &event, &record);
    journal_entry entry = {ENTRY_POSTED, last->vehicle, POSTED_EPOCH, clock_utc_us(),
                           buffer_bytes(&record)};
    bool ok = journal_append(self->events, &entry, 1, err);
    buffer_free(&record);
    return ok;
}

static bool learn_trip(learners *self, const waiting_trip *next, error *err)
{
    drift detector;
    drift_alarm alarm;
    const learner_row row = {next->vehicle, next->is_electric ? "energy drift 1" : "fuel drift 1",
                             &detector, sizeof detector};
    history_get_learner(self->store, &row);
    bool departs = drift_learn(&detector, &next->trip, &alarm);
    history_put_learner(self->store, &row, clock_utc_us());
    return !departs || raise_alarm(self, next, &alarm, err);
}

static void learn_styles(kmeans *styles, const style_list *points)
{
    for (size_t i = 0; i < points->count; i++)
        kmeans_learn(styles, &points->items[i]);
}

/* Goes on from the stored states, since other processes add to them too. */
static bool save(learners *self, error *err)
{
    bool ok = true;
    kmeans styles;
    const learner_row row = {0, STYLES_NAME, &styles, sizeof styles};
    if (self->taken.count > 0 || self->taken_styles.count > 0) {
        history_begin(self->store);
        history_lock_learners(self->store);
    } else {
        history_begin_read(self->store);
    }
    for (size_t i = 0; ok && i < self->taken.count; i++)
        ok = learn_trip(self, &self->taken.items[i], err);
    history_get_learner(self->store, &row);
    learn_styles(&styles, &self->taken_styles);
    if (self->taken_styles.count > 0)
        history_put_learner(self->store, &row, clock_utc_us());
    if (!ok)
        history_rollback(self->store);
    if (!ok || !history_commit(self->store, err))
        return false;
    self->taken.count = self->taken_styles.count = 0;
    pthread_mutex_lock(&self->lock);
    self->styles = styles;
    learn_styles(&self->styles, &self->new_styles);
    pthread_mutex_unlock(&self->lock);
    return true;
}

static bool take_turn(void *context, error *err)
{
    learners *self = context;
    pthread_mutex_lock(&self->saving);
    pthread_mutex_lock(&self->lock);
    if (self->taken_styles.count == 0) {
        style_list empty = self->taken_styles;
        self->taken_styles = self->new_styles;
        self->new_styles = empty;
    }
    uint64_t dropped = self->trips_dropped;
    self->trips_dropped = 0;
    if (self->taken.count == 0) {
        trip_list empty = self->taken;
        self->taken = self->trips;
        self->trips = empty;
    }
    pthread_mutex_unlock(&self->lock);
    if (dropped)
        log_warning("learning: %llu trips came too fast to be learned",
                    (unsigned long long)dropped);
    bool is_saved = save(self, err);
    pthread_mutex_unlock(&self->saving);
    return is_saved;
}

learners *learners_start(const char *folder, journal *events, error *err)
{
    learners *self = memory_new(1, sizeof *self);
    self->feed = (learner_feed){take_style, take_trip, self};
    self->events = events;
    self->store = history_open(folder, err);
    if (self->store)
        history_get_learner(self->store,
                            &(learner_row){0, STYLES_NAME, &self->styles, sizeof self->styles});

    pthread_mutex_init(&self->saving, NULL);
    pthread_mutex_init(&self->lock, NULL);
    if (self->store && history_check(self->store, err)) {
        self->saver = ticker_start_later("learning", SAVE_EVERY_US, take_turn, self);
        return self;
    }
    history_close(self->store);
    free(self);
    return NULL;
}

void learners_stop(learners *self)
{
    if (!self)
        return;
    ticker_stop(self->saver);
    error err;
    if (!take_turn(self, &err))
        log_warning("learning: %s", err.text);
    history_close(self->store);
    free(self->taken.items);
    free(self->trips.items);
    free(self->taken_styles.items);
    free(self->new_styles.items);
    free(self);
}

learner_feed *learners_feed(learners *self)
{
    return &self->feed;
}

void learners_copy_styles(learners *self, kmeans *styles)
{
    pthread_mutex_lock(&self->lock);
    *styles = self->styles;
    pthread_mutex_unlock(&self->lock);
}

static void drop_trips(trip_list *trips, uint32_t vehicle)
{
    size_t kept = 0;
    for (size_t i = 0; i < trips->count; i++)
        if (trips->items[i].vehicle != vehicle)
            trips->items[kept++] = trips->items[i];
    trips->count = kept;
}

bool learners_forget(learners *self, uint32_t vehicle, error *err)
{
    pthread_mutex_lock(&self->saving);
    pthread_mutex_lock(&self->lock);
    drop_trips(&self->trips, vehicle);
    pthread_mutex_unlock(&self->lock);
    drop_trips(&self->taken, vehicle);
    history_begin(self->store);
    history_lock_learners(self->store);
    size_t count = history_delete_learners(self->store, vehicle);
    bool is_erased =
        history_commit(self->store, err) && (count == 0 || history_scrub(self->store, err));
    pthread_mutex_unlock(&self->saving);
    return is_erased;
}
