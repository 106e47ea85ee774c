/* Lists and adds drivers, and assigns them to vehicles. */
#include "server/api/data/query.h"
#include "server/api/people/changes.h"
#include "server/api/routes.h"
#include "server/news.h"
#include "server/store/registry/drivers.h"
#include "server/stream/recompute.h"
#include "server/text/json_values.h"

#include <stdio.h>
#include <string.h>

enum { DRIVERS_PER_PAGE = 1000, MAX_ASSIGNMENTS = 100000 };

static json_t *driver_json(const driver_info *driver)
{
    return json_pack("{so so so}", "name", json_text(driver->name), "contact",
                     json_text(driver->contact), "note", json_text(driver->note));
}

typedef enum { DRIVER_OWN, DRIVER_UNASSIGNED, DRIVER_OF_OTHERS } driver_standing;

/* Own is one who has been assigned to a vehicle that the token reaches. */
static driver_standing standing_of(request *call, const char *name)
{
    if (!token_is_limited(request_token(call)))
        return DRIVER_OWN;
    assignment any = {0, INT64_MIN, INT64_MAX};
    snprintf(any.driver, sizeof any.driver, "%s", name);
    assignment_list held = {0};
    registry_result result = registry_list_assignments(request_services(call)->registry, &any,
                                                       MAX_ASSIGNMENTS, &held, &(error){0});
    driver_standing standing =
        result == REGISTRY_OK && !held.count ? DRIVER_UNASSIGNED : DRIVER_OF_OTHERS;
    for (size_t i = 0; i < held.count && standing != DRIVER_OWN; i++)
        if (request_may_see(call, held.items[i].vehicle))
            standing = DRIVER_OWN;
    free(held.items);
    return standing;
}

void route_list_drivers(request *call)
{
    driver_info last = {0};
    snprintf(last.name, sizeof last.name, "%s",
             request_query(call, "after") ? request_query(call, "after") : "");
    json_t *page = json_array();
    driver_list found = {0};
    error err;
    registry_result result;
    do {
        found.count = 0;
        result = registry_list_drivers(request_services(call)->registry, last.name,
                                       DRIVERS_PER_PAGE, &found, &err);
        for (size_t i = 0; i < found.count; last = found.items[i++])
            if (standing_of(call, found.items[i].name) == DRIVER_OWN)
                json_array_append_new(page, driver_json(&found.items[i]));
    } while (found.count == DRIVERS_PER_PAGE && json_array_size(page) == 0);
    json_t *next = json_object_get(json_array_get(page, json_array_size(page) - 1), "name");
    if (reply_unless_ok(call, result, &err))
        reply_json(call, HTTP_OK,
                   json_pack("{sO sO?}", "drivers", page, "next",
                             found.count == DRIVERS_PER_PAGE ? next : NULL));
    json_decref(page);
    free(found.items);
}

void route_put_driver(request *call)
{
    registry *fleet = request_services(call)->registry;
    const char *name = NULL, *contact = NULL, *note = NULL;
    bool must_be_new = false;
    if (!request_query_switch(call, "new", &must_be_new) ||
        !request_unpack(call, "{ss s?s s?s !}", "name", &name, "contact", &contact, "note",
                        &note) ||
        (standing_of(call, name) != DRIVER_OWN &&
         !request_spans_fleet(call, "a driver who has had none of your vehicles")))
        return;
    driver_info driver;
    error err;
    if (must_be_new && registry_find_driver(fleet, name, &driver, &err) == REGISTRY_OK)
        reply_error(call, HTTP_CONFLICT, "a driver is called \"%s\" already", driver.name);
    else if (reply_unless_ok(call, registry_put_driver(fleet, name, contact, note, &err), &err) &&
             reply_unless_ok(call, registry_find_driver(fleet, name, &driver, &err), &err))
        reply_json(call, HTTP_OK, driver_json(&driver));
}

static json_t *assignments_json(request *call, const assignment_list *found)
{
    json_t *list = json_array();
    vehicle_info vehicle = {0};
    for (const assignment *at = found->items; at < found->items + found->count; at++) {
        if (vehicle.id != at->vehicle)
            registry_get_vehicle(request_services(call)->registry, at->vehicle, &vehicle,
                                 &(error){0});
        if (request_may_see(call, at->vehicle))
            json_array_append_new(list, json_pack("{so so so so}", "driver", json_text(at->driver),
                                                  "vehicle", json_text(vehicle.name), "from",
                                                  people_time_json(at->from_us), "to",
                                                  people_time_json(at->to_us)));
    }
    return json_pack("{so}", "assignments", list);
}

void route_list_assignments(request *call)
{
    const char *name = request_query(call, "vehicle"), *driver = request_query(call, "driver");
    assignment like = {0};
    vehicle_info vehicle = {0};
    if (!query_span(call, &like.from_us, &like.to_us) ||
        (name && !request_vehicle(call, name, &vehicle)))
        return;
    like.vehicle = vehicle.id;
    snprintf(like.driver, sizeof like.driver, "%s", driver ? driver : "");
    assignment_list found = {0};
    error err;
    registry_result result = registry_list_assignments(request_services(call)->registry, &like,
                                                       MAX_ASSIGNMENTS + 1, &found, &err);
    if (found.count > MAX_ASSIGNMENTS)
        reply_error(call, HTTP_BAD_REQUEST,
                    "there are over %d; ask for a shorter time, or one vehicle", MAX_ASSIGNMENTS);
    else if (reply_unless_ok(call, result, &err))
        reply_json(call, HTTP_OK, assignments_json(call, &found));
    free(found.items);
}

static bool read_assignment(request *call, json_t *item, assignment *read, error *err)
{
    const char *name = NULL;
    json_t *driver = NULL, *from = NULL, *to = NULL;
    json_error_t problem;
    if (json_unpack_ex(item, &problem, 0, "{ss so s?o s?o !}", "vehicle", &name, "driver", &driver,
                       "from", &from, "to", &to) != 0)
        return error_set(err, "%s", problem.text);
    size_t length = json_string_length(driver);
    if (!json_is_null(driver) && (length == 0 || length >= sizeof read->driver))
        return error_set(err, "driver: expected a name of 1 to %d bytes, or null", NAME_SIZE - 1);
    snprintf(read->driver, sizeof read->driver, "%s", length ? json_string_value(driver) : "");
    vehicle_info vehicle;
    registry_result result =
        registry_find_vehicle(request_services(call)->registry, name, &vehicle, err);
    if (result != REGISTRY_OK || !token_reaches(request_token(call), &vehicle))
        return false; /* the look-up leaves "no vehicle is called" in either case */
    read->vehicle = vehicle.id;
    return (people_read_time(from, &read->from_us, err) || error_prefix(err, "from")) &&
           (people_read_time(to, &read->to_us, err) || error_prefix(err, "to"));
}

static int by_id(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* One stretch for all: a roster is mostly about the same days for every vehicle. */
static bool recompute_assigned(request *call, const assignment *list, size_t count)
{
    vehicle_list vehicles = {0};
    int64_t from_us = INT64_MAX, to_us = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        array_push(&vehicles, list[i].vehicle);
        from_us = MIN(from_us, list[i].from_us);
        to_us = MAX(to_us, list[i].to_us);
    }
    qsort(vehicles.items, count, sizeof *vehicles.items, by_id);
    vehicles.count = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || vehicles.items[i] != vehicles.items[vehicles.count - 1])
            vehicles.items[vehicles.count++] = vehicles.items[i];
    const services *parts = request_services(call);
    news_announce_assignments(parts);
    error err;
    bool is_asked =
        recompute_vehicles(parts->journal, vehicles.items, vehicles.count, from_us, to_us, &err);
    free(vehicles.items);
    return is_asked || reply_error(call, HTTP_INTERNAL_ERROR,
                                   "results are not recomputed; repeat it: %s", err.text);
}

/* An assignment shows the driver's details to the token, and lets it change them. */
static bool may_assign(request *call, const assignment *list, size_t count)
{
    json_t *checked = json_object();
    bool may = true;
    for (const assignment *at = list; may && at < list + count; at++) {
        if (!*at->driver || json_object_get(checked, at->driver))
            continue;
        json_object_set_new(checked, at->driver, json_true());
        may = standing_of(call, at->driver) != DRIVER_OF_OTHERS ||
              reply_error(call, HTTP_FORBIDDEN,
                          "assignments[%zu]: \"%s\" drives only beyond this token's vehicles; "
                          "a token that reaches that driver must assign them",
                          (size_t)(at - list), at->driver);
    }
    json_decref(checked);
    return may;
}

static bool assign_all(request *call, const json_t *items, assignment *list, size_t count,
                       driver_list *added)
{
    int64_t now_us = time_floor(clock_utc_us(), SECOND_US);
    registry_result result = REGISTRY_INVALID;
    error err;
    size_t index = 0;
    for (; index < count; index++) {
        list[index] = (assignment){0, now_us, OPEN_END_US};
        if (!read_assignment(call, json_array_get(items, index), &list[index], &err))
            break;
    }
    if (index == count && !may_assign(call, list, count))
        return false;
    if (index == count)
        result =
            registry_assign(request_services(call)->registry, list, count, added, &index, &err);
    if (result == REGISTRY_INVALID)
        return reply_error(call, HTTP_BAD_REQUEST, "assignments[%zu]: %s", index, err.text);
    return reply_unless_ok(call, result, &err) && recompute_assigned(call, list, count);
}

void route_assign(request *call)
{
    json_t *items = NULL;
    if (!request_unpack(call, "{so !}", "assignments", &items))
        return;
    size_t count = json_array_size(items);
    if (count < 1 || count > MAX_ASSIGNMENTS) {
        reply_error(call, HTTP_BAD_REQUEST, "assignments: expected a list of 1 to %d",
                    MAX_ASSIGNMENTS);
        return;
    }
    assignment *list = memory_new(count, sizeof *list);
    driver_list added = {0};
    if (assign_all(call, items, list, count, &added)) {
        json_t *names = json_array();
        for (size_t i = 0; i < added.count; i++)
            json_array_append_new(names, json_text(added.items[i].name));
        reply_json(call, HTTP_OK,
                   json_pack("{so so}", "assigned", json_count(count), "new_drivers", names));
    }
    free(added.items);
    free(list);
}
