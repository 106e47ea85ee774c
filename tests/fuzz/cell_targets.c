/* What people type and spreadsheets save: single values, CSV tables and the agent's config. */
#include "common/agent_config/agent_config.h"
#include "common/base/base64.h"
#include "common/signal/text.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/targets.h"
#include "tools/caravan/import/table_orders.h"
#include "tools/caravan/import/table_signals.h"

#include <assert.h>
#include <math.h>

/* clang-format off */
static const char *const CELLS[] = {
    "1.234,5", "-1 234,5 km/h", "1,5E+3", "$12", "TRUE", "2022-02-23T06:39:25.5+01:00",
    "23.02.2022 06:39", "2/23/22 6:39 AM", "23-Feb-2022", "Wed Feb 23 06:39:25 GMT+08:00 2022",
    "20220223T063925", "25:10:03.5", "1700000000.25", "500ms", "0.1Hz", "1GiB", "off",
    "coaps://[::1]:5684", "GPS Speed (Meters/second)", "100-1FF,7E8,18FEF100:3FFFF00", "QUJD",
};

static const char *const TABLES[] = {
    "time,speed_mph,Latitude,lon,rpm\n1700000000,1.5,48.1,11.5,NaN\n1700000001,2,48.2,11.5,900\n",
    "\xEF\xBB\xBF" "A title\r\nDate;Time;Speed [km/h];\"Fuel; left\"\r\n23.02.2022;23:59:59;1,5;3 l\r\n"
    "24.02.2022;00:00:01;1.234,5;n/a\r\n",
    "timestamp\tvehicle\tcoolant\n\t\tdegF\n2022-02-23T06:39:25Z\ta\t190\n2022-02-23T06:39:26Z\tb\t191\n",
    "pickup_datetime,dropoff_datetime,pickup_latitude,pickup_longitude,fare_amount,tip_amount\n"
    "2013-01-13 15:11:48,2013-01-13 15:18:10,40.75,-73.97,6.5,1\n",
    "Time|odometer\n44615.25|1.5e3\n44615.2500115741|1501\n",
};

#define VEHICLE_SECTIONS \
    "[can can0]\ndbc = a.dbc\nencoding = latin1\n[j1939]\nfms = on\n[obd]\npassive = on\n" \
    "trouble_codes = 1min\n[capture]\nmode = continuous\nids = 100-1FF,7E8\n[driving]\ncrash_mps2 = 25\n"

static const char *const REMOTE_CONFIGS[] = {
    VEHICLE_SECTIONS,
    "[signal *]\nrate = 1Hz ; a remark\ndeadband = 0.5\nlongest_silence = 1min\npriority = low\n"
    "min = 0\nmax = 250\nmax_change = 60\n[signal speed]\nfrom = A.B\nscale = 3.6\noffset = 0\n",
    "[uplink]\nflush = 2s\nresolution = 10ms\ncheck_in = 1h\n[budget]\nmonthly = 50MB\nreset_day = 1\n",
};

static const char LOCAL_CONFIG[] =
    "[vehicle]\nname = van\n[uplink]\nserver = coaps://a.invalid:1\nkey_generation = 1\n"
    "key = 000102030405060708090a0b0c0d0e0f\n[spool]\npath = a\nmax_size = 256MB\n[clock]\n"
    "system = trust\n[power]\nvoltage_file = v\nsleep_below = 11.8\nwake_above = 12.8\n[can can1]\n"
    "bitrate = 500000\ndata_bitrate = 2000000\nrestart = 1s\ntransmit = on\n[gnss]\ndevice = g\n"
    "baud = 9600\n[obd]\ninterface = can1\n[uds soc]\nrequest = 7E4\nresponse = 7EC\n"
    "identifier = 0101\nstart = 4\nlength = 1\nsigned = no\nunit = %\n";
/* clang-format on */

void seed_cell(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s", CELLS[seed % COUNT_OF(CELLS)]);
}

static unsigned read_as_time(const char *text)
{
    cell_time time;
    int64_t time_us, again_us;
    bool is_cell = cell_read_time(text, &time);
    if (is_cell && time.has_date)
        cell_time_resolve(&time, DATES_DAY_FIRST, &time_us);
    if (!parse_time(text, &time_us, &(error){0}))
        return is_cell;
    char spelt[TIME_TEXT_SIZE];
    format_time_iso(time_us, spelt);
    format_time(time_us, spelt);
    assert(time_us < 0 || !parse_time(spelt, &again_us, &(error){0}) || again_us == time_us);
    return 1;
}

/* Every reader of a single value gets it. */
bool fuzz_cell(bytes input)
{
    char *text = input_text(input);
    error err;
    int64_t whole;
    buffer decoded = {0};
    id_filter ids = {0};
    cell_number number = cell_read_number(text, (char[]){0, '.', ','}[input.size % 3]);
    assert(number.kind != HOLDS_NUMBER || isfinite(number.value));
    column_title title = column_title_read(text);
    assert(title.name_length <= strlen(text));
    unsigned readings = read_as_time(text) + (number.kind == HOLDS_NUMBER);
    readings += title_signal(&title, &(size_t){0}) != NULL;
    readings += parse_number(text, &(double){0}, &err) + parse_switch(text, &(bool){0}, &err);
    readings += parse_integer(text, INT64_MIN, INT64_MAX, &whole, &err);
    readings += parse_duration(text, &whole, &err) + parse_rate(text, &whole, &err);
    readings += parse_size(text, &whole, &err) + base64_decode(text, &decoded);
    readings += parse_endpoint(text, "coaps://", 1, &(endpoint){0}, &err);
    readings += id_filter_parse(text, &ids, &err);
    buffer_free(&decoded);
    free(text);
    return readings > 0;
}

void seed_table(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s", TABLES[seed % COUNT_OF(TABLES)]);
}

static bool take_ride(void *orders, const csv_row *row, int64_t time_us, error *err)
{
    (void)time_us;
    return table_orders_read(orders, row, (event_sink){0}, err);
}

static bool take_readings(void *signals, const csv_row *row, int64_t time_us, error *err)
{
    (void)err;
    sample_list samples = {0};
    table_signals_read(signals, row, time_us, &samples);
    free(samples.items);
    return true;
}

/* As `caravan import` reads it. */
bool fuzz_table(bytes input)
{
    table file = {0};
    table_orders orders = {0};
    table_signals signals = {0};
    table_options options = {.skips_bad_rows = input.size % 2};
    error err;
    bool accepted = table_open(&file, memory_file(input), &options, &err);
    if (accepted && table_orders_find(&orders, &file))
        accepted = table_read(&file, (table_visitor){take_ride, &orders}, &err);
    else if (accepted)
        accepted = table_signals_choose(&signals, &file, 0, &err) &&
                   table_read(&file, (table_visitor){take_readings, &signals, true}, &err);
    table_signals_free(&signals);
    table_close(&file);
    return accepted;
}

void seed_local_config(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s%s", LOCAL_CONFIG, REMOTE_CONFIGS[seed % COUNT_OF(REMOTE_CONFIGS)]);
}

bool fuzz_local_config(bytes input)
{
    /* The one setting that opens a file, which could be any on this machine. */
    for (size_t at = 0; at + strlen("key_file") <= input.size; at++)
        if (strncasecmp((const char *)input.data + at, "key_file", strlen("key_file")) == 0)
            return false;
    agent_config *config = agent_config_new();
    error err;
    bool accepted = agent_config_read_file(config, memory_file(input), &err) &&
                    agent_config_check(config, &err);
    agent_config_free(config);
    return accepted;
}

void seed_remote_config(unsigned seed, buffer *input)
{
    buffer_printf(input, "%s", REMOTE_CONFIGS[seed % COUNT_OF(REMOTE_CONFIGS)]);
}

static char *find_anything(void *context, const char *name)
{
    (void)context;
    return text_copy(name);
}

/* Over a local one, whose name, key and spool it must leave alone. */
bool fuzz_remote_config(bytes input)
{
    agent_config *config = agent_config_new();
    char *text = input_text(input);
    error err;
    bool has_local = agent_config_read_file(config, memory_file(bytes_of_text(LOCAL_CONFIG)), &err);
    assert(has_local);
    vehicle_key key = config->key;
    bool accepted =
        agent_config_read_remote(config, "remote", text, (config_files){find_anything}, &err) &&
        agent_config_check(config, &err);
    assert(strcmp(config->name, "van") == 0 && strcmp(config->spool_path, "/proc/self/fd/a") == 0);
    assert(config->key.generation == key.generation &&
           memcmp(config->key.secret, key.secret, sizeof key.secret) == 0);
    agent_config_free(config);
    free(text);
    return accepted;
}
