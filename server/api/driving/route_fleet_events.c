/* The fleet's events, newest first, filtered and in pages. */
#include "server/api/routes.h"

#include "server/api/data/query.h"
#include "server/api/driving/fleet_event.h"
#include "server/text/spelling.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { USUAL_PAGE = 100, LARGEST_PAGE = 1000, MOST_LOOKED_AT = 20000, ANY_VERDICT = -1 };

typedef struct {
    request *call;
    text_list types;
    const char *group, *driver;
    int verdict;
    uint32_t only_vehicle;
    int64_t from_us, limit;

    history *store;
    relevance model;
    vehicle_info vehicle; /* the latest event's */
    stored_event place;
    int64_t looked_at, written;
    bool has_more, has_failed;
    error failure;
    buffer out;
} event_page;

static bool is_in_group(const vehicle_info *vehicle, const char *group)
{
    for (size_t i = 0; i < vehicle->group_count; i++)
        if (strcasecmp(vehicle->groups[i], group) == 0)
            return true;
    return false;
}

static bool is_chosen(event_page *self, fleet_event *event)
{
    const services *parts = request_services(self->call);
    uint32_t id = event->judged.event.vehicle;
    if (!name_is_chosen(patterns_of(&self->types), event->body->type))
        return false;
    if (self->vehicle.id != id &&
        registry_get_vehicle(parts->registry, id, &self->vehicle, &self->failure) != REGISTRY_OK) {
        self->has_failed = true;
        return false;
    }
    if (self->group && !is_in_group(&self->vehicle, self->group))
        return false;
    fleet_event_situate(event, self->store, &parts->apps.directory);
    return !self->driver || strcasecmp(event->driver, self->driver) == 0;
}

/* Those of vehicles that the token does not reach are not counted, so no cursor names one. */
static bool take_event(void *context, const judged_event *judged)
{
    event_page *self = context;
    if (!request_may_see(self->call, judged->event.vehicle))
        return true;
    self->has_more = self->written == self->limit || self->looked_at++ == MOST_LOOKED_AT;
    if (self->has_more)
        return false;
    self->place = judged->event;
    fleet_event event = {0};
    if ((self->verdict == ANY_VERDICT || (int)judged->verdict == self->verdict) &&
        fleet_event_open(&event, self->store, judged) && is_chosen(self, &event)) {
        put_text(&self->out, self->written++ ? ",\n" : "\n");
        fleet_event_put(&event, self->vehicle.name, &self->model, &self->out);
    }
    fleet_event_close(&event);
    return !self->has_failed;
}

/* A cursor is the hex of a place's three numbers. */
static bool read_cursor(event_page *self, int64_t to_us)
{
    const char *text = request_query(self->call, "after");
    uint64_t numbers[3];
    size_t size = 0;
    self->place = (stored_event){0, to_us, (uint64_t)INT64_MIN};
    if (!text)
        return true;
    if (!hex_parse(text, (uint8_t *)numbers, sizeof numbers, &size) || size != sizeof numbers)
        return reply_error(self->call, HTTP_BAD_REQUEST,
                           "after: expected the \"next\" of the page before");
    if ((int64_t)numbers[1] < to_us)
        self->place = (stored_event){(uint32_t)numbers[0], (int64_t)numbers[1], numbers[2]};
    return true;
}

static void put_cursor(event_page *self)
{
    const uint64_t numbers[] = {self->place.vehicle, (uint64_t)self->place.time_us, self->place.id};
    char text[2 * sizeof numbers + 1];
    hex_format((bytes){(const uint8_t *)numbers, sizeof numbers}, text);
    buffer_printf(&self->out, self->has_more ? "\n],\"next\":\"%s\"}\n" : "\n],\"next\":null}\n",
                  text);
}

static bool read_filters(event_page *self)
{
    request *call = self->call;
    const char *name = request_query(call, "vehicle");
    int64_t to_us = 0;
    self->group = request_query(call, "group");
    self->driver = request_query(call, "driver");
    if (name && !request_vehicle(call, name, &self->vehicle))
        return false;
    self->only_vehicle = self->vehicle.id;
    if (self->group && request_next_vehicle(call, "", self->group, &(vehicle_info){0},
                                            &self->failure) == REGISTRY_NOT_FOUND)
        return reply_error(call, HTTP_NOT_FOUND, "no vehicle is in the group \"%.80s\"",
                           self->group);
    return query_texts(call, "type", &self->types) &&
           query_choice(call, "verdict", VERDICT_NAMES, &self->verdict) &&
           request_query_integer(call, "limit", 1, LARGEST_PAGE, &self->limit) &&
           query_span(call, &self->from_us, &to_us) && read_cursor(self, to_us);
}

static void answer(event_page *self)
{
    stream *source = request_services(self->call)->stream;
    self->store = self->only_vehicle ? stream_history(source, self->only_vehicle, &self->failure)
                                     : stream_fleet_history(source, &self->failure);
    if (!self->store) {
        reply_error(self->call, HTTP_UNAVAILABLE, "%s", self->failure.text);
        return;
    }
    learner_row row = relevance_row(&self->model);
    history_get_learner(self->store, &row);
    put_text(&self->out, "{\"events\":[");
    history_read_newest_events(self->store, self->only_vehicle, self->from_us, &self->place,
                               take_event, self);
    put_cursor(self);
    if (!self->has_failed && history_check(self->store, &self->failure))
        reply_bytes(self->call, HTTP_OK, "application/json", buffer_bytes(&self->out));
    else
        reply_error(self->call, HTTP_INTERNAL_ERROR, "%s", self->failure.text);
    history_close(self->store);
}

void route_fleet_events(request *call)
{
    event_page *self = memory_new(1, sizeof *self);
    self->call = call;
    self->verdict = ANY_VERDICT;
    self->limit = USUAL_PAGE;
    if (read_filters(self))
        answer(self);
    text_list_free(&self->types);
    buffer_free(&self->out);
    free(self);
}
