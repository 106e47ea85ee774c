/* Queries and bodies, through the routes of a running server.
 *
 * The input is a byte that picks a row of CALLS, the query, a line end, and the body. Paths are
 * fixed, and none adds a sink or a notification rule, so no input makes the server connect
 * anywhere.
 */
#include "common/base/log.h"
#include "common/base/memory.h"
#include "tests/fuzz/hosted_server.h"
#include "tests/fuzz/targets.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

/* So that what inputs add does not pile up. */
enum { CALLS_PER_SERVER = 2000 };

#define JSON(...) #__VA_ARGS__
#define SPAN "from=1700000000&to=2023-11-15T00:00Z"

typedef struct {
    const char *method, *path, *query, *body;
} api_call;

/* Each server starts with all of them, in this order. */
/* clang-format off */
static const api_call CALLS[] = {
    {"POST", "/vehicles", "new=0", JSON({"vehicles":[{"name":"van","plate":"A 1","model":"m",
        "vin":"1FUJGLDR0CLBP8834","groups":["north"]},{"name":"cab"}]})},
    {"PATCH", "/vehicles/cab", "", JSON({"plate":"B 2","groups":["south"]})},
    {"POST", "/drivers", "new=0", JSON({"name":"d1","contact":"c","note":"n"})},
    {"POST", "/assignments", "", JSON({"assignments":[{"vehicle":"van","driver":"d1",
        "from":1700000000,"to":"2023-11-15T00:00Z"}]})},
    {"POST", "/settings", "", JSON({"group":"north","from":1700000000,
        "values":{"stop_after_s":60,"fence_margin_m":null}})},
    {"POST", "/fences", "name_property=name&dwell_s=5&since=1700000000", JSON({"type":"Feature",
        "properties":{"name":"depot","zone":true,"radius_m":300},
        "geometry":{"type":"Point","coordinates":[11,48]}})},
    {"POST", "/queries", "", JSON({"name":"fast","expression":"speed > 40","groups":["north"],
        "run_on":"server","cooldown_s":5,"max_age_s":9})},
    {"PATCH", "/queries/fast", "", JSON({"expression":"avg(speed, 5s) > 3","paused":false,
        "run_on":"auto","capture":{"before_s":1,"after_s":2,"signals":["*"],"frames":true,"ids":"7E8"}})},
    {"POST", "/vehicles/van/data", "", JSON({"samples":[
        {"time":1700000000,"lat":48,"lon":11,"speed":50,"odometer":10,"fuel_level":80,"rpm":900},
        {"time":1700000001,"lat":48.0001,"lon":11,"speed":20,"accel_x":-4,"fuel_rate":3,"own":null},
        {"time":1700000009,"lat":48.001,"lon":11,"speed":0,"odometer":11,"fuel_used":5,"soc":9},
        {"time":"2023-11-14T22:30:00Z","lat":48.1,"lon":11,"ignition":0,"heading":9}]})},
    {"POST", "/data", "", JSON([{"vehicle":"van","events":[
        {"time":1700000000,"type":"duty_on","driver":"d1"},
        {"time":1700000001,"type":"pickup","order":7,"lat":48,"lon":11},
        {"time":1700000008,"type":"dropoff","order":"7"},
        {"time":1700000009,"type":"fare","order":7,"amount":9.5,"tip":1,"currency":"EUR"}]}])},
    {"GET", "/osmand", "id=cab&timestamp=1700000000&lat=48&lon=11&speed=9&bearing=1&batt=80", ""},
    {"POST", "/osmand", "", "id=cab&timestamp=1700000002000&location=48.1,11&valid=true&accuracy=5"},
    {"POST", "/osmand", "speed_unit=mph", JSON({"device_id":"cab","location":{
        "timestamp":"2023-11-14T22:13:25Z","is_moving":true,"odometer":5,"battery":{"level":0.5},
        "coords":{"latitude":48,"longitude":11,"speed":3,"heading":1,"altitude":5}}})},
    {"POST", "/vehicles/van/imports", "replace=1",
        "\x19\1\2\3\4\5\6\7\x08\x0A\x0F\x08\1\x10\1\x32\5\x0A\3vin\x58\x80\x80\1"},
    {"POST", "/demand/orders", "", JSON({"orders":[{"time":1700000000,"lat":48,"lon":11,"id":"a"},
        {"time":"2023-11-14T22:13Z","zone":"depot","count":3}]})},
    {"POST", "/configs", "", JSON({"vehicle":"cab","name":"a.conf","note":"n","dry_run":true,
        "ini":"[can can0]\ndbc = a.dbc\n[signal *]\nrate = 1Hz\n",
        "files":{"a.dbc":"Qk9fIDEgTTogOCBFCiBTR18gUyA6IDB8OEAxKyAoMSwwKSBbMHwwXSAiIiBFCg=="}})},
    {"POST", "/dbc", "name=a.dbc&encoding=latin1", "BO_ 1 M: 8 E\n SG_ S : 0|8@1+ (1,0) [0|0] \"\" E\n"},
    {"POST", "/vehicles/van/capture", "", JSON({"duration_s":60,"ids":"100-1FF,7E8"})},
    {"POST", "/rotations", "", JSON({"vehicle":"cab"})},
    {"POST", "/tokens", "", JSON({"name":"t","role":"read","groups":["north"],"expires":4000000000})},
    {"POST", "/vehicles/van/recompute", SPAN, ""},
    {"GET", "/vehicles/van/samples", SPAN "&signal=s*&bucket=1min&format=csv&time=iso", ""},
    {"GET", "/vehicles/van/samples", SPAN "&format=wide&measured", ""},
    {"GET", "/vehicles/van/samples", SPAN "&format=geojson", ""},
    {"GET", "/vehicles/van/events", SPAN "&type=fare&format=csv", ""},
    {"GET", "/vehicles/van/results/trip", SPAN "&driver=d1", ""},
    {"GET", "/vehicles/van/matches", SPAN "&expression=speed>1&cooldown=1s&max_age=5s", ""},
    {"GET", "/reports", SPAN "&period=week&by=driver&zone=Europe/Berlin&format=html", ""},
    {"GET", "/events", SPAN "&group=north&limit=5", ""},
    {"GET", "/scores", SPAN "&by=vehicle", ""},
    {"GET", "/quality", SPAN "&step=hour&signal=speed", ""},
    {"GET", "/quality/report", "day=2023-11-14&format=text", ""},
    {"GET", "/map", "bbox=10,47,12,49&zoom=9&limit=9&at=1700000005", ""},
    {"GET", "/distribution", "bbox=170,-80,-170,80&zoom=3", ""},
    {"GET", "/nearest", "lat=48&lon=11&within_km=5&any", ""},
    {"GET", "/fences", "lat=48&lon=11&format=geojson", ""},
    {"GET", "/changes", SPAN "&limit=3&before=9", ""},
    {"GET", "/assignments", SPAN "&vehicle=van", ""},
    {"DELETE", "/demand/orders", "from=1600000000&to=1600003600", ""},
};
/* clang-format on */

static void append_call(buffer *input, size_t index)
{
    buffer_printf(input, "%c%s\n%s", (int)index, CALLS[index].query, CALLS[index].body);
}

/* No input may be an error of the server's, or cut an answer off. */
static long make_call(bytes input)
{
    const api_call *call = &CALLS[input.data[0] % COUNT_OF(CALLS)];
    buffer target = {0}, answer = {0};
    buffer_printf(&target, "%s?", call->path);
    size_t at = 1;
    for (; at < input.size && input.data[at] != '\n'; at++) {
        uint8_t next = input.data[at];
        buffer_printf(&target, isgraph(next) && next != '#' ? "%c" : "%%%02X", next);
    }
    at = MIN(at + 1, input.size);
    long status = hosted_server_call(call->method, buffer_text(&target),
                                     (bytes){input.data + at, input.size - at}, &answer);
    if (status >= 400)
        log_info("%s %s: %ld %s", call->method, call->path, status, buffer_text(&answer));
    assert(status >= 200 && status != 500);
    buffer_free(&target);
    buffer_free(&answer);
    return status;
}

static void restart_server(void)
{
    static bool stops_at_exit;
    hosted_server_stop();
    hosted_server_start();
    for (size_t i = 0; i < COUNT_OF(CALLS); i++) {
        buffer input = {0};
        append_call(&input, i);
        long status = make_call(buffer_bytes(&input));
        assert(status < 300);
        buffer_free(&input);
    }
    stops_at_exit = stops_at_exit || atexit(hosted_server_stop) == 0;
}

void seed_call(unsigned seed, buffer *input)
{
    _Static_assert(COUNT_OF(CALLS) <= FUZZ_SEEDS, "each call needs a seed");
    append_call(input, seed % COUNT_OF(CALLS));
}

bool fuzz_call(bytes input)
{
    enum { NAME_IS_TAKEN = 409 };
    static unsigned call_count;
    if (input.size == 0)
        return false;
    if (call_count++ % CALLS_PER_SERVER == 0)
        restart_server();
    long status = make_call(input);
    return status < 300 || status == NAME_IS_TAKEN;
}
