/* Bodies that are read apart from the server: fences, and the settings of sinks, which are checked
 * but never opened. */
#include "server/fence/geojson.h"
#include "server/sink/settings.h"
#include "tests/fuzz/targets.h"
#include "tests/support/unit.h"

#include <assert.h>

#define JSON(...) #__VA_ARGS__

/* clang-format off */
static const char *const FENCES[] = {
    JSON({"type":"FeatureCollection","features":[{"type":"Feature",
        "properties":{"name":"a","speed_limit_kmh":30,"dwell_s":"60","zone":true},
        "geometry":{"type":"Polygon","coordinates":[[[0,0],[4,0],[4,4],[0,4],[0,0]],
                                                    [[1,1],[2,1],[2,2],[1,1]]]}}]}),
    JSON({"type":"Feature","properties":{"name":"b","radius_m":50},
        "geometry":{"type":"MultiPoint","coordinates":[[179.9999,60],[5,70]]}}),
    JSON({"type":"Feature","properties":{"Name":7,"width_m":20},
        "geometry":{"type":"LineString","coordinates":[[8,50],[8.01,50],[8.01,50.01,9]]}}),
    JSON({"type":"Feature","properties":{"name":"c"},"geometry":{"type":"GeometryCollection",
        "geometries":[{"type":"MultiPolygon","coordinates":[[[[179,1],[-179,2],[-179,1],[179,2]]]]}]}}),
};

static const char *const SINKS[] = {
    JSON({"name":"a","url":"kafkas://u:p%40@a.invalid:1,b.invalid/topic?compression.type=lz4"}),
    JSON({"name":"a","url":"mqtt://[::1]:1883/a/b?version=5","kinds":["event"],"format":"protobuf"}),
    JSON({"name":"a","url":"nats://token@a.invalid/a.b","options":{"jetstream":"on"},"vss":true}),
    JSON({"name":"a","url":"postgresql://a.invalid/db?schema=s","user":"u","secret":"s"}),
    JSON({"name":"a","url":"redis://a.invalid/0","signals":["s*"],"names":{"speed":"v"}}),
    JSON({"name":"a","url":"https://a.invalid/hook?x=1","secret":"0123456789abcdef0123456789abcdef"}),
    JSON({"name":"a","url":"file:///a/b?close_after=1h&max_size=1MB","types":["fare"],"paused":true}),
};

static const char *const NOTIFICATIONS[] = {
    JSON({"name":"a","url":"smtp://u:p@a.invalid?starttls=off","sender":"a@a.invalid",
        "to":["b@a.invalid"],"report":"week","by":"fleet","at":"07:30","zone":"Asia/Tokyo"}),
    JSON({"name":"a","url":"https://a.invalid/hook","options":{"style":"slack"},"types":["*"],
        "repeat_s":60,"late_s":1.5,"overdue_s":3600}),
};
/* clang-format on */

static json_t *read_json(bytes input)
{
    return json_loadb((const char *)input.data, input.size, JSON_REJECT_DUPLICATES, NULL);
}

void seed_geojson(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s", FENCES[seed % COUNT_OF(FENCES)]);
}

bool fuzz_geojson(bytes input)
{
    json_t *document = read_json(input);
    fence_drafts drafts = {0};
    geojson_options options = {.property = "name", .rules = fence_rules_unset()};
    bool accepted = document && geojson_read_fences(document, &options, &drafts, &(error){0});
    fence_drafts_free(&drafts);
    json_decref(document);
    return accepted;
}

/* What the API shows of a sink must be taken back as a change to it. */
static bool read_settings(sink_family family, bytes input)
{
    static registry *names;
    error err;
    names = names ? names : registry_open(scratch_path(""), &err);
    assert(names);
    json_t *given = read_json(input);
    sink_settings *read = given ? settings_change(family, NULL, given, names, &err) : NULL;
    json_decref(given);
    if (!read)
        return false;
    json_t *shown = settings_show(read, names);
    sink_settings *again = settings_change(family, read, shown, names, &err);
    if (!again)
        fail_msg("%s", err.text);
    assert(again && strcmp(again->url.text, read->url.text) == 0);
    settings_free(again);
    settings_free(read);
    json_decref(shown);
    return true;
}

void seed_sink(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s", SINKS[seed % COUNT_OF(SINKS)]);
}

bool fuzz_sink(bytes input)
{
    return read_settings(FAMILY_SINK, input);
}

void seed_notification(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s", NOTIFICATIONS[seed % COUNT_OF(NOTIFICATIONS)]);
}

bool fuzz_notification(bytes input)
{
    return read_settings(FAMILY_NOTIFICATION, input);
}
