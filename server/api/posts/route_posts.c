/* Takes samples and business events as JSON; see docs/phones.md. */
#include "common/config/quantity.h"
#include "common/signal/business_event.h"
#include "common/signal/text.h"
#include "server/api/posts/post.h"
#include "server/api/routes.h"
#include "server/text/json_values.h"

#include <math.h>
#include <string.h>

enum { MAX_POSTS = 1000, MAX_KEY = 200, MAX_FIELD_NAME = 24, MAX_FIELD_TEXT = 63 };

static const char *const TYPES[] = {
    EVENT_DUTY_ON, EVENT_DUTY_OFF, EVENT_ORDER_ACCEPTED, EVENT_ORDER_CANCELLED,
    EVENT_PICKUP,  EVENT_DROPOFF,  EVENT_FARE,           EVENT_SOFTWARE_VERSION,
    NULL};
/* By type, the fields that it cannot do without. */
static const char *const NEEDS[][2] = {{"driver"}, {0},       {"order"},           {"order"},
                                       {"order"},  {"order"}, {"order", "amount"}, {"version"}};

static bool read_time(const json_t *item, int64_t *time_us, error *err)
{
    const json_t *time = json_object_get(item, "time");
    if (!json_is_number(time) && !json_is_string(time))
        return error_set(err, "expected an object with a time");
    return (json_is_string(time) ? post_time_of_text(json_string_value(time), time_us, err)
                                 : post_time_of_number(json_number_value(time), time_us, err)) ||
           error_prefix(err, "time");
}

static bool read_sample(post_batch *batch, json_t *item, error *err)
{
    int64_t time_us;
    if (!read_time(item, &time_us, err))
        return false;
    const char *name;
    json_t *value;
    json_object_foreach (item, name, value) {
        if (strcmp(name, "time") == 0)
            continue;
        if (!json_is_number(value) && !json_is_boolean(value) && !json_is_null(value))
            return error_set(err, "%.64s: expected a number, true, false or null", name);
        double number = json_is_null(value)   ? NAN
                        : json_is_true(value) ? 1
                                              : json_number_value(value);
        if (!post_add_sample(batch, time_us, name, number, err))
            return error_prefix(err, "%.64s", name);
    }
    return true;
}

static bool check_number(const char *name, const char *text, error *err)
{
    static const struct {
        const char *name;
        double limit;
    } NUMBERS[] = {{"lat", 90}, {"lon", 180}, {"amount", 1e12}, {"tip", 1e12}};
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        double number;
        if (strcmp(name, NUMBERS[i].name) != 0)
            continue;
        return parse_number(text, &number, err) &&
               (fabs(number) <= NUMBERS[i].limit ||
                error_set(err, "expected a number within ±%g, got %s", NUMBERS[i].limit, text));
    }
    return true;
}

static bool read_field(event_field *field, const json_t *value, char number[NUMBER_TEXT_SIZE],
                       error *err)
{
    if (json_is_integer(value))
        snprintf(number, NUMBER_TEXT_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        format_number(json_number_value(value), number);
    field->value = json_is_number(value)    ? number
                   : json_is_boolean(value) ? (json_is_true(value) ? "true" : "false")
                                            : json_string_value(value);
    size_t length = strspn(field->name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (!length || length > MAX_FIELD_NAME || field->name[length])
        return error_set(err, "a field's name has up to %d small letters, digits and _",
                         MAX_FIELD_NAME);
    if (!field->value || !*field->value || strlen(field->value) > MAX_FIELD_TEXT)
        return error_set(err, "expected a number, or text of 1 to %d bytes", MAX_FIELD_TEXT);
    return check_number(field->name, field->value, err);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const event_field *)a)->name, ((const event_field *)b)->name);
}

static bool is_given(const json_t *item, const char *name)
{
    return json_object_get(item, name) && !json_is_null(json_object_get(item, name));
}

/* Fields are sorted, so that the same event has the same id however it is written. */
static bool read_event(post_batch *batch, json_t *item, error *err)
{
    vehicle_event event = {0};
    const char *type_name = json_string_value(json_object_get(item, "type")), *name;
    int type;
    if (!read_time(item, &event.time_us, err))
        return false;
    if (!parse_choice(type_name ? type_name : "", TYPES, &type, err))
        return error_prefix(err, "type");
    event.type = TYPES[type];
    for (size_t i = 0; i < 2 && NEEDS[type][i]; i++)
        if (!is_given(item, NEEDS[type][i]))
            return error_set(err, "%s needs \"%s\"", event.type, NEEDS[type][i]);
    if (is_given(item, "lat") != is_given(item, "lon"))
        return error_set(err, "lat and lon go together");
    char numbers[EVENT_MAX_FIELDS][NUMBER_TEXT_SIZE];
    size_t count = 0;
    json_t *value;
    json_object_foreach (item, name, value) {
        if (strcmp(name, "time") == 0 || strcmp(name, "type") == 0 || json_is_null(value))
            continue;
        if (count == EVENT_MAX_FIELDS)
            return error_set(err, "an event may have %d fields", EVENT_MAX_FIELDS);
        event.fields[count].name = name;
        if (!read_field(&event.fields[count], value, numbers[count], err))
            return error_prefix(err, "%.64s", name);
        count++;
    }
    qsort(event.fields, count, sizeof *event.fields, by_name);
    post_add_event(batch, &event);
    return true;
}

static bool read_list(post_batch *batch, const json_t *post, const char *name,
                      bool (*read)(post_batch *, json_t *, error *), error *err)
{
    const json_t *list = json_object_get(post, name);
    if (list && !json_is_array(list))
        return error_set(err, "%s: expected a list", name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read(batch, json_array_get(list, i), err))
            return error_prefix(err, "%s[%zu]", name, i);
    return true;
}

/* `name` and `key` are what the request gives beside its body, or NULL. */
static bool read_post(post_batch *batch, request *call, json_t *post, const char *name,
                      const char *key, const char *where)
{
    json_t *samples = NULL, *events = NULL;
    const char *named = NULL;
    json_error_t problem;
    if (json_unpack_ex(post, &problem, 0, "{s?s s?s s?o s?o !}", "vehicle", &named, "key", &key,
                       "samples", &samples, "events", &events) != 0)
        return reply_error(call, HTTP_BAD_REQUEST, "%sexpected %skey, samples and events: %s",
                           where, name ? "" : "vehicle, ", problem.text);
    if (!name == !named)
        return reply_error(call, HTTP_BAD_REQUEST, "%svehicle: %s", where,
                           name ? "is in the path already" : "is missing");
    if (key && (!*key || strlen(key) > MAX_KEY))
        return reply_error(call, HTTP_BAD_REQUEST, "%skey: expected 1 to %d bytes", where, MAX_KEY);
    vehicle_info vehicle;
    if (!request_vehicle(call, name ? name : named, &vehicle))
        return false;
    post_begin(batch, vehicle.id);
    error err;
    if (!read_list(batch, post, "events", read_event, &err) ||
        !read_list(batch, post, "samples", read_sample, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "%s%s", where, err.text);
    json_t *content = key ? json_pack("[O?O?]", samples, events) : NULL;
    char *text = json_dumps(content, JSON_COMPACT | JSON_SORT_KEYS);
    bool is_ended = post_end(batch, call, key, bytes_of_text(text ? text : ""));
    free(text);
    json_decref(content);
    return is_ended;
}

static void store_and_reply(post_batch *batch, request *call)
{
    if (!post_batch_store(batch, call))
        return;
    size_t repeated = 0, count = batch->deliveries.count;
    for (size_t i = 0; i < count; i++) {
        repeated += batch->deliveries.items[i].outcome == DELIVERY_REPEATED;
        if (batch->deliveries.items[i].outcome != DELIVERY_CONFLICT)
            continue;
        reply_error(call, HTTP_CONFLICT,
                    "the key of post %zu came before with other content, so nothing is stored; "
                    "give new data a new key",
                    i + 1);
        return;
    }
    reply_json(call, HTTP_OK,
               json_pack("{so so}", "stored", json_count(count - repeated), "repeated",
                         json_count(repeated)));
}

void route_post_data(request *call)
{
    post_batch batch = {0};
    json_t *body;
    if (request_unpack(call, "o", &body) &&
        read_post(&batch, call, body, request_path(call, "name"),
                  request_header(call, "Idempotency-Key"), ""))
        store_and_reply(&batch, call);
    post_batch_free(&batch);
}

void route_post_fleet_data(request *call)
{
    json_t *body;
    if (!request_unpack(call, "o", &body))
        return;
    size_t count = json_array_size(body);
    bool is_read =
        (count >= 1 && count <= MAX_POSTS) ||
        reply_error(call, HTTP_BAD_REQUEST, "expected a list of 1 to %d posts", MAX_POSTS);
    post_batch batch = {0};
    for (size_t i = 0; is_read && i < count; i++) {
        char where[32];
        snprintf(where, sizeof where, "[%zu]: ", i);
        is_read = read_post(&batch, call, json_array_get(body, i), NULL, NULL, where);
    }
    if (is_read)
        store_and_reply(&batch, call);
    post_batch_free(&batch);
}
