#include "server/people/footprint.h"

#include "server/stream/duty.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    footprint *found;
    const char *driver;
} event_search;

void footprint_free(footprint *self)
{
    free(self->periods.items);
    free(self->events.items);
    free(self->vehicles.items);
}

bool driver_had_vehicle(registry *fleet, history *store, const char *driver, uint32_t vehicle,
                        int64_t time_us)
{
    assignment held;
    if (registry_assignment_at(fleet, vehicle, time_us, &held, &(error){0}) != REGISTRY_OK)
        return false;
    duty_span span = {0};
    if (!*held.driver)
        span = duty_at(store, vehicle, time_us, NULL);
    return strcasecmp(*held.driver ? held.driver : span.driver, driver) == 0;
}

/* As far as nobody is assigned. Its duty_off is among the events that name the driver. */
static bool add_shift(footprint *self, registry *fleet, history *store, const duty_mark *start,
                      error *err)
{
    for (int64_t time_us = start->time_us; time_us < start->time_us + LONGEST_SHIFT_US;) {
        duty_span span = duty_at(store, start->vehicle, time_us, NULL);
        if (strcasecmp(span.driver, start->driver) != 0)
            break;
        assignment held;
        if (registry_assignment_at(fleet, start->vehicle, time_us, &held, err) != REGISTRY_OK)
            return false;
        int64_t end_us = MIN(span.to_us, held.to_us);
        if (!*held.driver)
            array_push(&self->periods, (assignment){start->vehicle, time_us, end_us});
        time_us = end_us;
    }
    return true;
}

static int by_place(const void *a, const void *b)
{
    const assignment *left = a, *right = b;
    if (left->vehicle != right->vehicle)
        return left->vehicle < right->vehicle ? -1 : 1;
    return (left->from_us > right->from_us) - (left->from_us < right->from_us);
}

static void join_periods(assignment_list *periods)
{
    if (periods->count == 0)
        return;
    qsort(periods->items, periods->count, sizeof *periods->items, by_place);
    assignment *last = periods->items;
    for (const assignment *next = last + 1; next < periods->items + periods->count; next++) {
        if (next->vehicle == last->vehicle && next->from_us <= last->to_us)
            last->to_us = MAX(last->to_us, next->to_us);
        else
            *++last = *next;
    }
    periods->count = (size_t)(last - periods->items) + 1;
}

static int locate(const void *event, const void *period)
{
    const stored_event *sought = event;
    const assignment *at = period;
    if (sought->vehicle != at->vehicle)
        return sought->vehicle < at->vehicle ? -1 : 1;
    return sought->time_us < at->from_us ? -1 : sought->time_us >= at->to_us;
}

static void add_vehicle(footprint *self, uint32_t vehicle)
{
    for (size_t i = self->vehicles.count; i-- > 0;)
        if (self->vehicles.items[i] == vehicle)
            return;
    array_push(&self->vehicles, vehicle);
}

static void consider_event(void *context, const stored_event *stored)
{
    event_search *search = context;
    footprint *found = search->found;
    if (found->periods.count &&
        bsearch(stored, found->periods.items, found->periods.count, sizeof(assignment), locate))
        return;
    Wire__Event *event = wire__event__unpack(NULL, stored->body.size, stored->body.data);
    if (event && strcasecmp(event_field_text(event, "driver"), search->driver) == 0) {
        array_push(&found->events, (stored_event){stored->vehicle, stored->time_us, stored->id});
        add_vehicle(found, stored->vehicle);
    }
    wire__event__free_unpacked(event, NULL);
}

static bool add_unfinished_erasure(footprint *self, registry *fleet, const char *driver, error *err)
{
    assignment_list noted = {0};
    bool is_read = registry_list_erasure(fleet, driver, &noted, err) == REGISTRY_OK;
    for (size_t i = 0; i < noted.count; i++) {
        add_vehicle(self, noted.items[i].vehicle);
        if (noted.items[i].from_us < noted.items[i].to_us)
            array_push(&self->periods, noted.items[i]);
    }
    self->is_half_erased = noted.count > 0;
    free(noted.items);
    return is_read;
}

bool footprint_find(footprint *self, registry *fleet, history *store, const char *driver,
                    error *err)
{
    assignment any = {0, INT64_MIN, INT64_MAX};
    snprintf(any.driver, sizeof any.driver, "%s", driver);
    bool is_found =
        strlen(driver) >= sizeof any.driver ||
        registry_list_assignments(fleet, &any, INT32_MAX, &self->periods, err) == REGISTRY_OK;
    duty_list starts = {0};
    history_list_duty_starts(store, driver, &starts);
    for (size_t i = 0; is_found && i < starts.count; i++)
        is_found = add_shift(self, fleet, store, &starts.items[i], err);
    free(starts.items);
    is_found = is_found && add_unfinished_erasure(self, fleet, driver, err);
    join_periods(&self->periods);
    for (size_t i = 0; i < self->periods.count; i++)
        add_vehicle(self, self->periods.items[i].vehicle);
    history_search_events(store, driver, consider_event, &(event_search){self, driver});
    return is_found && history_check(store, err);
}
