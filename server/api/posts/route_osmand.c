/* The OsmAnd protocol of phone tracker apps: one position in the query or in a form, or the JSON of
 * their background location library.
 *
 * An app sends a refused position again for ever, and nothing behind it. So a value that makes no
 * sense is left out, and the rest is taken.
 */
#include "common/config/quantity.h"
#include "server/api/posts/post.h"
#include "server/api/routes.h"

#include <math.h>
#include <string.h>

enum { MAX_LOCATIONS = 10000 };

#define KMH_PER_MPS 3.6

static const char *const SPEED_UNITS[] = {"kn", "m/s", "km/h", "mph", NULL};
static const double KMH_PER_UNIT[] = {1.852, KMH_PER_MPS, 1, 1.609344};

/* Any other parameter with a number is a signal of that name. */
static const struct {
    const char *parameter, *signal; /* NULL: it is no signal */
} PARAMETERS[] = {
    {"id"},
    {"deviceid"},
    {"token"},
    {"timestamp"},
    {"valid"},
    {"speed_unit"},
    {"lat"},
    {"lon"},
    {"location"},
    {"speed"},
    {"bearing"},
    {"heading"},
    {"odometer"},
    {"driverUniqueId"},
    {"notificationToken"},
    {"batt", "phone_battery"},
    {"battery", "phone_battery"},
    {"charge", "phone_charging"},
    {"motion", "phone_moving"},
};

typedef struct {
    int64_t time_us;
    double lat, lon, speed_kmh, heading; /* NAN where absent */
    bool is_invalid;
} fix;

static void add_value(post_batch *batch, int64_t time_us, const char *signal, double value)
{
    if (isfinite(value))
        post_add_sample(batch, time_us, signal, value, &(error){0});
}

/* Phones say -1 for a speed or heading that they do not know. */
static void add_fix(post_batch *batch, const fix *taken)
{
    bool has_position = isfinite(taken->lat) && isfinite(taken->lon);
    bool is_valid = !taken->is_invalid && fabs(taken->lat) <= 90 && fabs(taken->lon) <= 180 &&
                    (taken->lat != 0 || taken->lon != 0);
    if (has_position) {
        post_add_sample(batch, taken->time_us, "lat", is_valid ? taken->lat : NAN, &(error){0});
        post_add_sample(batch, taken->time_us, "lon", is_valid ? taken->lon : NAN, &(error){0});
    }
    if (has_position && !is_valid)
        return;
    if (taken->speed_kmh >= 0)
        add_value(batch, taken->time_us, "gnss_speed", round(taken->speed_kmh * 1e3) / 1e3);
    if (taken->heading >= 0)
        add_value(batch, taken->time_us, "heading", taken->heading);
}

static void add_alarm(post_batch *batch, const fix *taken, const char *kind)
{
    if (kind && *kind && strlen(kind) < POST_MAX_NAME)
        post_add_event(batch, &(vehicle_event){taken->time_us, "alarm", {{"kind", kind}}});
}

static const char *text_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static double number_of(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    const char *text = json_string_value(value);
    double number;
    if (json_is_number(value))
        return json_number_value(value);
    if (json_is_boolean(value))
        return json_is_true(value);
    if (text && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0))
        return *text == 't';
    return text && parse_number(text, &number, &(error){0}) ? number : NAN;
}

/* Without a time of its own, a position is of now. */
static bool read_time(request *call, const json_t *object, int64_t *time_us)
{
    const json_t *value = json_object_get(object, "timestamp");
    const char *text = json_string_value(value);
    *time_us = time_floor(clock_utc_us(), MILLISECOND_US);
    error err;
    return !value || (text && !*text) ||
           (text ? post_time_of_text(text, time_us, &err)
                 : post_time_of_number(json_number_value(value), time_us, &err)) ||
           reply_error(call, HTTP_BAD_REQUEST, "timestamp: %s", err.text);
}

static const char *signal_of(const char *parameter)
{
    for (size_t i = 0; i < COUNT_OF(PARAMETERS); i++)
        if (strcmp(parameter, PARAMETERS[i].parameter) == 0)
            return PARAMETERS[i].signal;
    return parameter;
}

static bool read_parameters(post_batch *batch, request *call, json_t *form)
{
    const char *unit_name = text_of(form, "speed_unit"), *pair = text_of(form, "location"), *name;
    int unit = 0;
    error err;
    if (unit_name && !parse_choice(unit_name, SPEED_UNITS, &unit, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "speed_unit: %s", err.text);
    fix taken = {0,
                 number_of(form, "lat"),
                 number_of(form, "lon"),
                 number_of(form, "speed") * KMH_PER_UNIT[unit],
                 number_of(form, json_object_get(form, "bearing") ? "bearing" : "heading"),
                 number_of(form, "valid") == 0};
    if (pair && strchr(pair, ',')) {
        taken.lat = strtod(pair, NULL);
        taken.lon = strtod(strchr(pair, ',') + 1, NULL);
    }
    if (!read_time(call, form, &taken.time_us))
        return false;
    add_fix(batch, &taken);
    add_alarm(batch, &taken, text_of(form, "alarm"));
    json_t *value;
    json_object_foreach (form, name, value)
        if (signal_of(name))
            add_value(batch, taken.time_us, signal_of(name), number_of(form, name));
    return true;
}

static bool read_location(post_batch *batch, request *call, const json_t *location)
{
    const json_t *coords = json_object_get(location, "coords");
    const json_t *battery = json_object_get(location, "battery");
    fix taken = {0, number_of(coords, "latitude"), number_of(coords, "longitude"),
                 number_of(coords, "speed") * KMH_PER_MPS, number_of(coords, "heading")};
    if (!read_time(call, location, &taken.time_us))
        return false;
    add_fix(batch, &taken);
    add_alarm(batch, &taken, text_of(json_object_get(location, "extras"), "alarm"));
    add_value(batch, taken.time_us, "altitude", number_of(coords, "altitude"));
    add_value(batch, taken.time_us, "accuracy", number_of(coords, "accuracy"));
    add_value(batch, taken.time_us, "phone_moving", number_of(location, "is_moving"));
    add_value(batch, taken.time_us, "phone_charging", number_of(battery, "is_charging"));
    if (number_of(battery, "level") >= 0)
        add_value(batch, taken.time_us, "phone_battery", round(100 * number_of(battery, "level")));
    return true;
}

static bool read_locations(post_batch *batch, request *call, const json_t *body)
{
    const json_t *list = json_object_get(body, "location");
    if (json_is_object(list))
        return read_location(batch, call, list);
    if (!json_is_array(list) || json_array_size(list) > MAX_LOCATIONS)
        return reply_error(call, HTTP_BAD_REQUEST, "location: expected one, or a list of up to %d",
                           MAX_LOCATIONS);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_location(batch, call, json_array_get(list, i)))
            return false;
    return true;
}

/* A token for one vehicle needs no id, so the app's own can stay. */
static bool find_vehicle(request *call, const json_t *form, const json_t *body, uint32_t *id)
{
    *id = request_token(call)->vehicle;
    const char *name = text_of(form, "id") ? text_of(form, "id") : text_of(form, "deviceid");
    name = name ? name : text_of(body, "device_id");
    vehicle_info vehicle;
    if (*id)
        return true;
    if (!name)
        return reply_error(call, HTTP_BAD_REQUEST, "id: is missing; it is the vehicle's name");
    if (!request_vehicle(call, name, &vehicle))
        return false;
    *id = vehicle.id;
    return true;
}

void route_osmand(request *call)
{
    bytes content = request_body(call);
    bool is_json = content.size && content.data[0] && strchr("{ \n", content.data[0]);
    json_t *form = request_form(call, !is_json), *body = NULL;
    post_batch batch = {0};
    uint32_t vehicle;
    if (json_object_size(form) > FORM_MAX_PARAMETERS) {
        reply_error(call, HTTP_BAD_REQUEST, "a form has at most %d parameters",
                    FORM_MAX_PARAMETERS);
    } else if ((!is_json || request_unpack(call, "o", &body)) &&
               find_vehicle(call, form, body, &vehicle)) {
        post_begin(&batch, vehicle);
        if ((is_json ? read_locations(&batch, call, body) : read_parameters(&batch, call, form)) &&
            post_end(&batch, call, NULL, (bytes){0}) && post_batch_store(&batch, call))
            reply_bytes(call, HTTP_OK, "text/plain",
                        (bytes){0}); /* apps take a body for a command */
    }
    post_batch_free(&batch);
    json_decref(form);
}

void route_osmand_get(request *call)
{
    route_osmand(call);
}
