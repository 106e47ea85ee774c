#include "tests/support/taxi_day.h"

#include "server/apps/sums.h"
#include "server/store/results.h"
#include "server/stream/feed_items.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { LAT = 2, LON, RPM, FUEL_RATE, TANK, ODOMETER }; /* after the rig's SPEED and GEAR */
enum { PERIOD_S = 2, RECORD_S = 30, CHAIN_S = 60 };

void taxi_scene_open(stream_scene *scene, const char *name, const app_environment *apps)
{
    const signal_def shapes[] = {
        [SPEED] = {"speed", "", "", "km/h", 1, .kind = SIGNAL_PHYSICAL},
        [GEAR] = {"gear", "", "", "", 1, .kind = SIGNAL_STATE},
        [LAT] = {"lat", "", "", "degrees", 1e-6, .kind = SIGNAL_LATITUDE},
        [LON] = {"lon", "", "", "degrees", 1e-6, .kind = SIGNAL_LONGITUDE},
        [RPM] = {"rpm", "", "", "1/min", 1, .kind = SIGNAL_PHYSICAL},
        [FUEL_RATE] = {"fuel_rate", "", "", "L/h", 0.1, .kind = SIGNAL_PHYSICAL},
        [TANK] = {"fuel_level", "", "", "%", 0.1, .kind = SIGNAL_PHYSICAL},
        [ODOMETER] = {"odometer", "", "", "km", 0.01, .kind = SIGNAL_COUNTER},
    };
    signal_list signals = {0};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        array_push(&signals, signal_copy(&shapes[i]));
        signals.items[i].bits = 32;
        signals.items[i].period_us = PERIOD_S * SECOND_US;
    }
    scene_open(scene, name, false);
    catalog_free(scene->rig->catalog);
    scene->rig->catalog = catalog_new(&signals, &(error){0});
    scene->rig->host.apps = apps;
    scene->rig->now.utc_us = RIG_START_US + DAY_US;
    write_catalog(scene->rig, &scene->events);
    rig_send_all(scene->rig, &scene->script);
}

typedef enum { DRIVING, IDLING, SWITCHED_OFF } activity;

typedef struct {
    stream_scene *scene;
    taxi_day day;
    prng random;
    activity doing;
    int until_s, orders;
    double speed_kmh, way_m, tank_pct;
    bool is_hired;
    sample_list samples;
} taxi;

static void write_business(taxi *self, int second, const char *type, const char *name,
                           const char *value)
{
    char order[16];
    snprintf(order, sizeof order, "o%d", self->orders);
    Wire__Event__Field fields[] = {WIRE__EVENT__FIELD__INIT, WIRE__EVENT__FIELD__INIT};
    fields[0].name = (char *)name;
    fields[0].value = (char *)(value ? value : order);
    fields[1].name = "order";
    fields[1].value = order;
    Wire__Event event = WIRE__EVENT__INIT;
    event.type = (char *)type;
    event.fields = (Wire__Event__Field *[]){&fields[0], &fields[1]};
    event.n_fields = strcmp(type, EVENT_FARE) == 0 ? 2 : 1;
    write_record(&self->scene->events, (Wire__Record){.body_case = WIRE__RECORD__BODY_EVENT,
                                                      .event = &event,
                                                      .time_us = measured(0, second, 0).time_us});
}

static void change_activity(taxi *self, int second)
{
    if (self->doing == DRIVING && self->is_hired) {
        write_business(self, second, EVENT_DROPOFF, "order", NULL);
        write_business(self, second, EVENT_FARE, "amount", "12.5");
    }
    self->doing = self->doing != DRIVING ? DRIVING : (activity)prng_between(&self->random, 1, 2);
    self->until_s = second + (int)prng_between(&self->random, 200, 900);
    self->is_hired = self->doing == DRIVING && prng_next(&self->random) % 4 != 0;
    self->orders += self->is_hired;
    if (self->is_hired)
        write_business(self, second, EVENT_PICKUP, "order", NULL);
    if (self->doing == SWITCHED_OFF && prng_next(&self->random) % 2)
        self->tank_pct += self->tank_pct < 55 ? 40 : -20;
}

static void take_samples(taxi *self, int second)
{
    prng *random = &self->random;
    double change_kmh = prng_next(random) % 150 ? (double)prng_between(random, -5, 6) : -35;
    self->speed_kmh = self->doing == DRIVING ? CLAMP(self->speed_kmh + change_kmh, 12, 90) : 0;
    self->way_m += self->speed_kmh / 3.6 * PERIOD_S;
    self->tank_pct -= self->speed_kmh / 40000;
    bool is_flawed = self->day.is_flawed;
    if (self->doing == SWITCHED_OFF || (is_flawed && second % 410 < 8))
        return;
    double jump = is_flawed && prng_next(random) % 200 == 0 ? 3e6 : 0;
    const double raws[] = {[SPEED] = self->speed_kmh,
                           [GEAR] = floor(self->speed_kmh / 20),
                           [LAT] = 48e6 + self->way_m / 0.111195 + jump,
                           [LON] = 11e6,
                           [RPM] = 800 + 25 * self->speed_kmh + (double)prng_between(random, 0, 30),
                           [FUEL_RATE] = 8 + self->speed_kmh,
                           [TANK] = 10 * self->tank_pct + (double)prng_between(random, -3, 3),
                           [ODOMETER] = 500050 + self->way_m / 10};
    for (uint32_t signal = 0; signal < COUNT_OF(raws); signal++) {
        sample next = measured(signal, second, (uint64_t)raws[signal]);
        if (is_flawed && prng_next(random) % 300 == 0)
            next = (sample){next.time_us, 0, signal, SENDER_NONE, QUALITY_INVALID};
        array_push(&self->samples, next);
    }
}

static void flush(taxi *self, rig_lane *again, int second)
{
    stream_scene *scene = self->scene;
    rig_lane *lane = (second - 1) / (10 * CHAIN_S) % 2 ? &scene->backlog : &scene->live;
    if (self->samples.count > 0)
        write_samples(scene->rig, lane, self->samples.items, self->samples.count);
    if (self->samples.count > 0 && self->day.is_flawed && prng_next(&self->random) % 12 == 0)
        write_samples(scene->rig, again, self->samples.items, self->samples.count);
    end_chain(again);
    if (second % CHAIN_S == 0)
        end_chain(lane);
    self->samples.count = 0;
}

void taxi_day_write(stream_scene *scene, taxi_day day)
{
    taxi self = {scene, day, {day.seed}, IDLING, 60, .tank_pct = 70};
    rig_lane again = {&scene->script, scene->live.epoch + 1};
    write_business(&self, 0, EVENT_DUTY_ON, "driver", "ada");
    for (int second = 0; second <= day.duration_s; second += PERIOD_S) {
        if (second % RECORD_S == 0)
            flush(&self, &again, second);
        if (second == day.duration_s / (2 * PERIOD_S) * PERIOD_S) {
            write_business(&self, second, EVENT_DUTY_OFF, "driver", "ada");
            write_business(&self, second, EVENT_DUTY_ON, "driver", "bo");
        }
        if (second >= self.until_s)
            change_activity(&self, second);
        take_samples(&self, second);
    }
    free(self.samples.items);
}

void scene_send_in_order(stream_scene *scene)
{
    for (size_t i = 0; i < scene->script.count; i++) {
        scene_send(scene, i);
        rig_wait(scene->rig, 10 * SECOND_US);
    }
    script_free(&scene->script);
}

void scene_send_in_disorder(stream_scene *scene, prng *random)
{
    rig_entry *entries = scene->script.items;
    size_t count = scene->script.count;
    for (size_t i = 0; i < count; i++) {
        size_t reach = prng_next(random) % 10 ? prng_next(random) % 3 : prng_next(random) % count;
        rig_entry moved = entries[i];
        entries[i] = entries[MIN(i + reach, count - 1)];
        entries[MIN(i + reach, count - 1)] = moved;
        scene_send(scene, i);
        uint64_t roll = prng_next(random) % 40;
        if (roll == 0) {
            rig_crash(scene->rig);
        } else if (roll == 1) {
            rig_wait(scene->rig, DAY_US);
            rig_compact(scene->rig);
        } else if (roll <= 3) {
            rig_events(scene->rig);
        } else if (roll <= 5) {
            scene_send(scene, prng_next(random) % (i + 1));
        } else {
            rig_wait(scene->rig, SECOND_US);
        }
    }
    script_free(&scene->script);
}

void rig_settle(stream_rig *rig)
{
    do
        assert_true(worker_save(rig->worker, RIG_VEHICLE, &(error){0}));
    while (worker_is_behind(rig->worker));
}

static void spell_body(buffer *out, uint64_t id, int64_t time_us, int64_t end_us, bytes body)
{
    Wire__Event *event = wire__event__unpack(NULL, body.size, body.data);
    assert_non_null(event);
    buffer_printf(out, "%016" PRIx64 " %s %" PRId64 "-%" PRId64, id, event->type,
                  (time_us - RIG_START_US) / SECOND_US, (end_us - RIG_START_US) / SECOND_US);
    for (size_t i = 0; i < event->n_fields; i++)
        buffer_printf(out, " %s=%s", event->fields[i]->name, event->fields[i]->value);
    buffer_printf(out, "\n");
    wire__event__free_unpacked(event, NULL);
}

static void spell_result(void *context, const stored_output *result)
{
    spell_body(context, result->id, result->start_us, result->end_us, result->body);
}

void spell_results(stream_rig *rig, buffer *out)
{
    rig_settle(rig);
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const app_result_kind *kind = (*app)->results; kind && kind->type; kind++)
            history_read_results(
                rig->host.store,
                &(result_query){RIG_VEHICLE, kind->type, NULL, 0, END_OF_TIME_US, INT32_MAX},
                spell_result, out);
}

static void spell_event(void *context, const stored_event *event)
{
    spell_body(context, event->id, event->time_us, event->time_us, event->body);
}

void spell_events(stream_rig *rig, buffer *out)
{
    rig_settle(rig);
    history_read_events(rig->host.store, &(stored_event){RIG_VEHICLE}, END_OF_TIME_US, INT32_MAX,
                        spell_event, out);
}

static void add_totals(void *context, const stored_totals *totals)
{
    assert_true(total_sums_add(sum_table_open_row(context, totals->bucket_us, totals->driver),
                               totals->sums));
}

static sum_table read_totals(stream_rig *rig)
{
    sum_table table = {0};
    rig_settle(rig);
    history_read_totals(rig->host.store, RIG_VEHICLE, 0, END_OF_TIME_US, add_totals, &table);
    return table;
}

void spell_totals(stream_rig *rig, buffer *out)
{
    sum_table table = read_totals(rig);
    for (size_t i = 0; i < table.count; i++) {
        const sum_row *row = &table.rows[i];
        buffer_printf(out, "%" PRId64 " %s", (row->bucket_us - RIG_START_US) / SECOND_US,
                      row->driver);
        for (size_t total = 0; total < app_total_count(); total++)
            if (row->sums.amounts[total] != 0)
                buffer_printf(out, " %s=%" PRId64, app_total_at(total)->name,
                              row->sums.amounts[total]);
        buffer_printf(out, "\n");
    }
    sum_table_clear(&table);
}

double rig_total(stream_rig *rig, const char *name, const char *driver)
{
    sum_table table = read_totals(rig);
    double sum = 0;
    for (size_t i = 0; i < table.count; i++)
        if (!driver || strcmp(driver, table.rows[i].driver) == 0)
            sum += total_sums_get(&table.rows[i].sums, name);
    sum_table_clear(&table);
    return sum;
}

typedef struct {
    uint64_t id;
    uint32_t revision;
    bool is_retracted;
    buffer line;
} held_item;

typedef ARRAY(held_item) held_list;

static void hold(held_list *held, const feed_entry *entry)
{
    feed_note note;
    if ((entry->kind != FEED_EVENT && entry->kind != FEED_RESULT) ||
        !feed_take_note(entry->payload, &note))
        return;
    size_t index = 0;
    while (index < held->count && held->items[index].id != note.id)
        index++;
    if (index == held->count)
        array_push(held, (held_item){note.id});
    held_item *item = &held->items[index];
    if (note_revision(&note) <= item->revision)
        return;
    item->revision = note_revision(&note);
    item->is_retracted = note.is_retracted;
    buffer_clear(&item->line);
    spell_body(&item->line, note.id, note.time_us,
               entry->kind == FEED_RESULT ? note.to_us : note.time_us, note.body);
}

size_t assert_subscriber_agrees(stream_rig *rig)
{
    buffer stored = {0}, entries = {0};
    spell_results(rig, &stored);
    spell_events(rig, &stored);
    held_list held = {0};
    feed_place place = feed_start(rig->host.feed);
    do {
        assert_true(feed_read(rig->host.feed, &place, 0, &entries));
        place.offset += entries.size;
        feed_entry entry;
        for (bytes rest = buffer_bytes(&entries); feed_take_entry(&rest, &entry);)
            hold(&held, &entry);
    } while (entries.size > 0);
    size_t size = 0, retracted = 0;
    for (size_t i = 0; i < held.count; i++) {
        const char *line = buffer_text(&held.items[i].line);
        retracted += held.items[i].is_retracted;
        if (!held.items[i].is_retracted) {
            if (!strstr(buffer_text(&stored), line))
                fail_msg("the subscriber is left with %s", line);
            size += strlen(line);
        }
        buffer_free(&held.items[i].line);
    }
    assert_int_equal(size, stored.size);
    free(held.items);
    buffer_free(&stored);
    buffer_free(&entries);
    return retracted;
}

void assert_same_lines(buffer *found, buffer *expected)
{
    const char *left = buffer_text(found), *right = buffer_text(expected);
    size_t at = 0, line = 0;
    for (; left[at] && left[at] == right[at]; at++)
        line = left[at] == '\n' ? at + 1 : line;
    line = MAX(line + 400, at) - 400;
    if (left[at] != right[at])
        fail_msg("found\n%.900s\nexpected\n%.900s", left + line, right + line);
    buffer_free(found);
    buffer_free(expected);
}
