#include "server/api/tracking/fleet_query.h"

#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "server/api/data/query.h"
#include "server/api/figures.h"
#include "server/store/registry/drivers.h"
#include "server/text/json_values.h"
#include "server/tracking/past.h"

#include <math.h>
#include <string.h>

enum { MAX_SEARCH_BYTES = 400 }; /* 100 characters of any script */

/* Empty text, as a form sends it, is none. */
static const char *given_text(const request *call, const char *name)
{
    const char *text = request_query(call, name);
    return text && *text ? text : NULL;
}

static bool read_filter(request *call, census_filter *filter)
{
    const char *name;
    for (size_t i = 0; (name = request_query_at(call, "status", i)); i++) {
        int status;
        error err;
        if (!parse_choice(name, FLEET_STATUS_NAMES, &status, &err))
            return reply_error(call, HTTP_BAD_REQUEST, "status: %s", err.text);
        filter->statuses |= 1u << status;
    }
    filter->search = given_text(call, "search");
    return !filter->search || strlen(filter->search) <= MAX_SEARCH_BYTES ||
           reply_error(call, HTTP_BAD_REQUEST, "search: it is over %d bytes", MAX_SEARCH_BYTES);
}

static bool read_time(request *call, const char *text, int64_t *time_us)
{
    int64_t now_us = *time_us;
    error err;
    if (!parse_time(text, time_us, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "at: %s", err.text);
    *time_us = MAX(*time_us, -TIME_LIMIT_US);
    return *time_us <= now_us + MINUTE_US ||
           reply_error(call, HTTP_BAD_REQUEST, "at: \"%.40s\" lies in the future", text);
}

static bool read_past(fleet_query *self, request *call, history *store, const uint32_t *vehicles,
                      size_t count)
{
    const services *parts = request_services(call);
    past_source source = {store, stream_catalogs(parts->stream),
                          stream_get_settings(parts->stream)->fill_limit_us, &parts->apps.directory,
                          parts->fleet};
    error err;
    self->moment.table = self->past =
        past_read(&source, vehicles, count, &self->moment.time_us, &err);
    return self->past || reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
}

/* Saving vehicles brings both the table and history up to date. A map that asks every second must
 * not cause that. */
static bool open_moment(fleet_query *self, request *call, const uint32_t *vehicles, size_t count,
                        bool is_fresh)
{
    const services *parts = request_services(call);
    self->moment =
        (fleet_moment){parts->fleet, clock_utc_us(), self->moment.names, &parts->apps.directory};
    const char *at = given_text(call, "at");
    if ((at && !read_time(call, at, &self->moment.time_us)) ||
        !request_query_switch(call, "fresh", &is_fresh))
        return false;
    if (!at && !is_fresh) {
        fleet_table_update(parts->fleet);
        return true;
    }
    error err;
    history *store = count == 1 ? stream_history(parts->stream, vehicles[0], &err)
                                : stream_fleet_history(parts->stream, &err);
    bool is_open = store ? !at || read_past(self, call, store, vehicles, count)
                         : reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
    history_close(store);
    fleet_table_update(parts->fleet);
    return is_open;
}

static bool search_drivers(request *call, int64_t time_us, census_filter *filter)
{
    registry *source = request_services(call)->registry;
    error err;
    return !filter->search ||
           reply_unless_ok(call,
                           registry_search_assignments(source, filter->search, time_us,
                                                       &filter->assigned, &err),
                           &err);
}

bool fleet_query_open(fleet_query *self, request *call)
{
    census_filter filter = {0};
    const char *group = given_text(call, "group");
    if (!read_filter(call, &filter) || !request_knows_group(call, group))
        return false;
    error err;
    const name_list *names = self->moment.names =
        name_index_take(request_services(call)->names, clock_boot_us(), &err);
    if (!names)
        return reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    vehicle_list chosen = {0};
    for (size_t i = 0; i < names->in_order.count; i++) {
        uint32_t vehicle = names->in_order.items[i];
        if (request_may_see(call, vehicle) && (!group || name_list_in_group(names, vehicle, group)))
            array_push(&chosen, vehicle);
    }
    bool is_open = open_moment(self, call, chosen.items, chosen.count, false) &&
                   search_drivers(call, self->moment.time_us, &filter);
    if (is_open)
        self->found = census_take(&self->moment, chosen.items, chosen.count, &filter);
    free(filter.assigned.items);
    free(chosen.items);
    return is_open;
}

bool fleet_query_open_one(fleet_query *self, request *call, uint32_t vehicle)
{
    return open_moment(self, call, &vehicle, 1, true);
}

void fleet_query_close(fleet_query *self)
{
    name_list_return(self->moment.names);
    fleet_table_free(self->past);
    free(self->found.rows.items);
}

void fleet_query_keep_placed(fleet_query *self)
{
    whereabouts_list *rows = &self->found.rows;
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].has_position)
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_text(text) : json_null();
}

json_t *tracking_json(const fleet_moment *fleet, uint32_t vehicle, const vehicle_names *names)
{
    static const char *const DUTIES[] = {
        [DUTY_UNKNOWN] = "unknown", [DUTY_ON] = "on", [DUTY_OFF] = "off"};
    static const char *const STAGES[] = {
        [ORDER_NONE] = "none", [ORDER_ACCEPTED] = "accepted", [ORDER_ON_BOARD] = "on_board"};
    vehicle_errand errand;
    whereabouts row = fleet_moment_get(fleet, vehicle, &errand);
    json_t *codes = json_array();
    for (size_t i = 0; i < VIEW_MAX_CODES && *errand.trouble_codes[i]; i++)
        json_array_append_new(codes, json_text(errand.trouble_codes[i]));
    /* clang-format off */
    return json_pack("{so so so ss sb so so so so so so so ss so ss so}",
        "name", json_text(names->name),
        "plate", json_text(names->plate),
        "model", json_text(names->model),
        "status", FLEET_STATUS_NAMES[row.status],
        "free", row.is_free,
        "time", json_time(row.time_us),
        "lat", json_figure(row.has_position ? row.latitude : NAN, 6),
        "lon", json_figure(row.has_position ? row.longitude : NAN, 6),
        "position_time", json_time(row.has_position ? row.position_us : 0),
        "heading", json_figure(row.heading, 1),
        "speed", json_figure(row.speed_kmh, 1),
        "driver", text_or_null(errand.driver),
        "duty", DUTIES[errand.duty],
        "order", text_or_null(errand.order),
        "order_stage", STAGES[errand.order_stage],
        "trouble_codes", codes);
    /* clang-format on */
}

json_t *fleet_totals_json(const census *found)
{
    json_t *totals = json_pack("{so so}", "vehicles", json_count(found->count), "free",
                               json_count(found->free_count));
    for (size_t i = 0; i < STATUS_COUNT; i++)
        json_object_set_new(totals, FLEET_STATUS_NAMES[i], json_count(found->by_status[i]));
    return totals;
}
