/* Where a query runs for each vehicle, and why. */
#include "server/api/queries/query_json.h"
#include "server/api/routes.h"
#include "server/stream/access.h"
#include "server/text/json_values.h"

#include <strings.h>

enum { PAGE_VEHICLES = 1000 };

typedef enum { NOWHERE, ON_SERVER, PENDING, ON_VEHICLE } place;

static const char *const PLACE_NAMES[] = {"nowhere", "server", "pending", "vehicle"};

#define because(why, where, ...) (buffer_printf(why, __VA_ARGS__), where)

static place place_by_verdict(const query *asked, uint8_t verdict, buffer *why)
{
    const operand_names *inputs = &asked->condition.inputs;
    if (verdict == VERDICT_RUNS)
        return because(why, ON_VEHICLE, "the vehicle has every input");
    if ((size_t)verdict - VERDICT_LACKS_INPUT < inputs->count)
        return because(why, ON_SERVER, "the vehicle's agent has no signal %s",
                       inputs->items[verdict - VERDICT_LACKS_INPUT].name);
    return because(why, ON_SERVER, "the vehicle's agent does not understand it; update the agent");
}

static place place_in_roster(const roster *wanted, const query *asked,
                             const onboard_queries *onboard, buffer *why)
{
    size_t member = 0, count = wanted ? wanted->group.members.count : 0;
    while (member < count && wanted->group.members.items[member].query->tag != asked->tag)
        member++;
    if (member == count)
        return because(why, PENDING, "the query is just being changed");
    int index = wanted->places[member];
    if (index == KEPT_ON_SERVER)
        return because(why, ON_SERVER, "it is set to run on the server");
    if (index == NO_ROOM_ON_BOARD)
        return because(why, ON_SERVER,
                       "a vehicle has room for %d queries, %d windows and %d fence points",
                       ONBOARD_MAX_QUERIES, ONBOARD_MAX_WINDOWS, ONBOARD_MAX_FENCE_POINTS);
    if (!onboard->is_able)
        return because(why, ON_SERVER, "no agent that runs queries has connected as this vehicle");
    if (!hash_equal(&onboard->hash, &wanted->hash))
        return because(why, PENDING,
                       "the vehicle has yet to fetch its queries; until then the server runs those "
                       "that it lacks");
    return place_by_verdict(asked, onboard->verdicts[index], why);
}

static place place_of(const services *parts, const listed_query *asked, const vehicle_info *vehicle,
                      buffer *why)
{
    if (!query_is_for(asked->saved, vehicle))
        return because(why, NOWHERE, "it is not for this vehicle");
    if (asked->saved->is_paused)
        return because(why, NOWHERE, "it is paused");
    onboard_queries onboard;
    registry_last_onboard(parts->registry, vehicle->id, &onboard, &(error){0});
    const roster *wanted = query_book_take_roster(parts->queries, vehicle->id);
    place found = place_in_roster(wanted, asked->query, &onboard, why);
    query_book_return_roster(parts->queries, wanted);
    return found;
}

static bool has_signal(const latest_list *latest, const char *name)
{
    for (const latest_sample *at = latest->items; at < latest->items + latest->count; at++)
        if (strcasecmp(at->catalog->signals->items[at->sample.signal].name, name) == 0)
            return true;
    return false;
}

/* What keeps a query on the server from doing all that it was meant to. */
static bool add_caveats(stream *source, const query *asked, uint32_t vehicle, buffer *why,
                        error *err)
{
    latest_list latest = {0};
    bool ok = stream_latest(source, vehicle, &latest, err);
    const operand_names *inputs = &asked->condition.inputs;
    for (size_t i = 0, missing = 0; i < inputs->count; i++)
        if (!has_signal(&latest, inputs->items[i].name))
            buffer_printf(why, "%s%s", missing++ ? ", " : "; the server has had no sample of ",
                          inputs->items[i].name);
    if (asked->definition->capture)
        buffer_printf(why, "; on the server it captures nothing");
    for (size_t i = 0; i < latest.count; i++)
        shelf_return(latest.items[i].catalog);
    free(latest.items);
    return ok;
}

static bool add_place(request *call, const listed_query *asked, const vehicle_info *vehicle,
                      json_t *places)
{
    const services *parts = request_services(call);
    buffer why = {0};
    error err;
    place found = place_of(parts, asked, vehicle, &why);
    bool ok =
        found != ON_SERVER || add_caveats(parts->stream, asked->query, vehicle->id, &why, &err);
    json_array_append_new(places,
                          json_pack("{so ss so}", "vehicle", json_text(vehicle->name), "runs_on",
                                    PLACE_NAMES[found], "why", json_text(buffer_text(&why))));
    buffer_free(&why);
    return ok || reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
}

static bool add_page(request *call, const listed_query *asked, json_t *places)
{
    const char *after = request_query(call, "after");
    vehicle_info vehicle;
    error err;
    for (after = after ? after : ""; json_array_size(places) < PAGE_VEHICLES;
         after = vehicle.name) {
        registry_result result = request_next_vehicle(call, after, NULL, &vehicle, &err);
        if (result != REGISTRY_OK)
            return result == REGISTRY_NOT_FOUND || reply_unless_ok(call, result, &err);
        if (query_is_for(asked->saved, &vehicle) && !add_place(call, asked, &vehicle, places))
            return false;
    }
    return true;
}

void route_query_places(request *call)
{
    query_edition *edition = query_book_edition(request_services(call)->queries);
    const listed_query *asked = request_listed_query(call, edition, request_path(call, "query"));
    const char *only = request_query(call, "vehicle");
    json_t *places = json_array();
    vehicle_info vehicle;
    if (asked &&
        (only ? request_vehicle(call, only, &vehicle) && add_place(call, asked, &vehicle, places)
              : add_page(call, asked, places)))
        reply_json(call, HTTP_OK,
                   json_pack("{sO sb}", "places", places, "more",
                             json_array_size(places) == PAGE_VEHICLES));
    json_decref(places);
    edition_return(edition);
}
