#include "common/base/log.h"
#include "common/signal/text.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/sim/enrolment.h"
#include "tools/sim/drive_files.h"
#include "tools/sim/fault_script.h"
#include "tools/sim/fleet_drive.h"
#include "tools/sim/incident_script.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#define LOG_START_US (INT64_C(1748851200) * SECOND_US) /* 2025-06-02T08:00:00Z */
#define LONGEST_DRIVE_US (366 * DAY_US)
#define SLOWEST_SPEED 0.01

enum { MAX_VEHICLES = 1000000, MAX_MODELS = 1000 };

typedef struct {
    const char *duration, *seed, *start, *truth;
    const char *vehicles, *drives, *server, *speed, *past, *flush, *prefix, *timeout;
    const char *log, *dbc;
    bool taxi;
    incident_script script;
    fault_script faults;
    const char *models;
    client api;
} sim_flags;

static bool read_start(const char *text, int64_t *start_us, error *err)
{
    if (strcasecmp(text, "now") == 0)
        *start_us = clock_utc_us();
    else if (!parse_time(text, start_us, err))
        return false;
    return *start_us >= 0 || error_set(err, "expected a time since 1970, got \"%s\"", text);
}

static bool read_plan(const sim_flags *flags, drive_plan *plan, error *err)
{
    int64_t seed = 1;
    if (!flags->duration)
        return error_set(err, "--duration is needed, such as --duration 10min");
    if (!parse_duration(flags->duration, &plan->duration_us, err))
        return error_prefix(err, "--duration");
    if (plan->duration_us < SECOND_US || plan->duration_us > LONGEST_DRIVE_US)
        return error_set(err, "--duration: expected 1s to 366d, got \"%s\"", flags->duration);
    if (flags->seed && !parse_integer(flags->seed, 0, INT64_MAX, &seed, err))
        return error_prefix(err, "--seed");
    if (flags->start && !read_start(flags->start, &plan->start_us, err))
        return error_prefix(err, "--start");
    plan->seed = (uint64_t)seed;
    return true;
}

static bool read_speed(const char *text, double *speed, error *err)
{
    *speed = INFINITY;
    return strcasecmp(text, "max") == 0 ||
           (parse_number(text, speed, err) && *speed >= SLOWEST_SPEED) ||
           error_set(err, "--speed: expected %g or more, or max, got \"%s\"", SLOWEST_SPEED, text);
}

static bool read_flush(const char *text, int64_t *flush_us, error *err)
{
    return parse_duration(text, flush_us, err) &&
           ((*flush_us > 0 && *flush_us <= GATEWAY_MAX_FLUSH_S * SECOND_US &&
             *flush_us % SECOND_US == 0) ||
            error_set(err, "expected whole seconds, 1s to %ds, got \"%s\"", GATEWAY_MAX_FLUSH_S,
                      text));
}

/* One that needs no quoting in the truth's CSV. */
static bool is_prefix(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '-' || text[length] == '_')
        length++;
    return !text[length] && length > 0 && length <= FLEET_PREFIX_MAX_LENGTH;
}

static bool read_fleet(const sim_flags *flags, fleet_settings *fleet, error *err)
{
    int64_t count = 0;
    if (!parse_integer(flags->vehicles, 1, MAX_VEHICLES, &count, err))
        return error_prefix(err, "--vehicles");
    fleet->vehicle_count = (uint32_t)count;
    if (flags->server &&
        !parse_endpoint(flags->server, "coaps://", COAPS_PORT, &fleet->server, err))
        return error_prefix(err, "--server");
    if (flags->timeout && !parse_duration(flags->timeout, &fleet->timeout_us, err))
        return error_prefix(err, "--timeout");
    if (fleet->timeout_us < SECOND_US)
        return error_set(err, "--timeout: expected 1s or more, got \"%s\"", flags->timeout);
    if (flags->prefix && !is_prefix(flags->prefix))
        return error_set(err, "--prefix: expected 1 to %d letters, digits, - or _, got \"%s\"",
                         FLEET_PREFIX_MAX_LENGTH, flags->prefix);
    if (flags->past && !parse_duration(flags->past, &fleet->past_us, err))
        return error_prefix(err, "--past");
    if (flags->flush && !read_flush(flags->flush, &fleet->plan.flush_us, err))
        return error_prefix(err, "--flush");
    return (!flags->speed || read_speed(flags->speed, &fleet->speed, err)) &&
           read_plan(flags, &fleet->plan, err) &&
           (fleet->past_us <= fleet->plan.duration_us ||
            error_set(err, "--past: expected at most the duration, got \"%s\"", flags->past));
}

/* Twins send the same bytes, so nothing can be told or done about one of them alone. */
static bool read_drives(const sim_flags *flags, fleet_settings *fleet, error *err)
{
    int64_t count = 0;
    if (!flags->drives)
        return true;
    if (!parse_integer(flags->drives, 1, fleet->vehicle_count, &count, err))
        return error_prefix(err, "--drives");
    fleet->drive_count = (uint32_t)count;
    bool has_sample_faults = flags->faults.update;
    for (size_t i = 0; i < flags->faults.faults.count; i++)
        has_sample_faults |= strncasecmp(flags->faults.faults.items[i], "out-of-order", 12) != 0;
    if (flags->taxi || flags->truth || flags->script.plan.by_chance ||
        flags->script.stages.count > 0 || has_sample_faults)
        return error_set(err, "--drives cannot go with --taxi, --truth, --incidents, --stage, "
                              "--update or a --fault other than out-of-order");
    return true;
}

static int exit_code(bool done, const error *err)
{
    if (!done)
        log_error("%s", err->text);
    return done ? EXIT_DONE : EXIT_FAILED;
}

static int drive_into_server(const command_spec *spec, sim_flags *flags)
{
    error err;
    fleet_settings fleet = {.speed = 1, .timeout_us = MINUTE_US};
    int64_t models = 1;
    if (flags->models && !parse_integer(flags->models, 1, MAX_MODELS, &models, &err))
        return options_refuse(spec, "--models: %s", err.text);
    if (!read_fleet(flags, &fleet, &err) || !fault_script_read(&flags->faults, &err) ||
        !incident_script_read(&flags->script, fleet.vehicle_count, &err) ||
        !read_drives(flags, &fleet, &err))
        return options_refuse(spec, "%s", err.text);

    const char *prefix = flags->prefix ? flags->prefix : "sim";
    fleet.plan.taxi_fleet = flags->taxi ? prefix : NULL;
    endpoint announced;
    credentials *vehicles =
        enrol_fleet(&flags->api, prefix, fleet.vehicle_count, (uint32_t)models, &announced, &err);
    client_close(&flags->api);
    if (!vehicles)
        return exit_code(false, &err);
    fleet.vehicles = vehicles;
    if (!flags->server)
        fleet.server = announced;
    /* No sample of a fast drive may lie in the future. */
    if (!flags->start)
        fleet.plan.start_us =
            clock_utc_us() - (fleet.speed > 1 ? fleet.plan.duration_us : fleet.past_us);
    fleet.plan.incidents = &flags->script.plan;
    fleet.plan.faults = fault_script_is_empty(&flags->faults) ? NULL : &flags->faults.plan;
    bool done = fault_script_open(&flags->faults, vehicles, &err) &&
                incident_script_open(&flags->script, prefix, fleet.plan.start_us, &err) &&
                fleet_drive(fleet, flags->truth, &err);
    done &= incident_script_close(&flags->script, &err);
    done &= fault_script_close(&flags->faults, &err);
    free(vehicles);
    return exit_code(done, &err);
}

static int drive_into_files(const command_spec *spec, sim_flags *flags)
{
    error err;
    drive_plan plan = {.start_us = LOG_START_US};
    if (flags->vehicles || flags->server || flags->speed || flags->prefix || flags->timeout ||
        flags->taxi || flags->past)
        return options_refuse(spec, "--log and --dbc write one vehicle's files, and cannot go with "
                                    "--vehicles, --server, --speed, --past, --prefix, --timeout or "
                                    "--taxi");
    if (flags->models || flags->drives || !fault_script_is_empty(&flags->faults))
        return options_refuse(
            spec, "--models, --drives, --fault and --update are for a fleet of --vehicles");
    if (!read_plan(flags, &plan, &err) || !incident_script_read(&flags->script, 1, &err))
        return options_refuse(spec, "%s", err.text);
    drive_files files = {plan.seed,  plan.start_us, plan.duration_us,   flags->log,
                         flags->dbc, flags->truth,  &flags->script.plan};
    bool done = incident_script_open(&flags->script, "sim", plan.start_us, &err) &&
                drive_files_write(&files, &err);
    done &= incident_script_close(&flags->script, &err);
    return exit_code(done, &err);
}

int command_sim(int argc, char **argv)
{
    sim_flags flags = {0};
    const option_spec options[] = {
        {"vehicles", "N", "how many to enrol and drive", .text = &flags.vehicles},
        {"drives", "N", "encode only N drives, which the vehicles share: a cheaper load",
         .text = &flags.drives},
        {"duration", "D", "how long to drive, such as 90s or 2h", .text = &flags.duration},
        {"server", "URL", "coaps://HOST:PORT; else the server's public address",
         .text = &flags.server},
        {"speed", "N|max", "drive N times as fast as real time", .text = &flags.speed},
        {"past", "D", "start D ago, catch up at full speed, and drive on", .text = &flags.past},
        {"flush", "D", "between a vehicle's packets; 2s by default", .text = &flags.flush},
        {"seed", "N", "picks the drives; 1 by default", .text = &flags.seed},
        {"start", "T", "when the drive starts, or now", .text = &flags.start},
        {"prefix", "NAME", "name them NAME-1 and on; sim by default", .text = &flags.prefix},
        {"timeout", "D", "give up on a server that stores nothing; 1min by default",
         .text = &flags.timeout},
        {"taxi", NULL, "work in shifts, and report drivers, orders and fares", .flag = &flags.taxi},
        {"incidents", NULL, "add driver styles, slopes, hard stops, thefts and leaks",
         .flag = &flags.script.plan.by_chance},
        {"stage", "N:KIND@D", "give vehicle N a hard-stop, theft, leak or refuel after D",
         .list = &flags.script.stages},
        {"incident-truth", "FILE", "write those as CSV", .text = &flags.script.truth.path},
        {"models", "N", "enrol them as that many models", .text = &flags.models},
        {"update", "VERSION@D", "go from software 1.0 to this after D",
         .text = &flags.faults.update},
        {"fault", "KIND=RATE",
         "invalid, outlier, duplicate, late, missing or out-of-order, as late=1% or "
         "invalid:speed=20%@2.0",
         .list = &flags.faults.faults},
        {"fault-truth", "FILE", "write each sample that they struck as CSV",
         .text = &flags.faults.truth.path},
        {"truth", "FILE", "write every value as CSV", .text = &flags.truth},
        {"log", "FILE", "write one vehicle's candump log, with no server", .text = &flags.log},
        {"dbc", "FILE", "write its DBC", .text = &flags.dbc},
        {0},
    };
    const command_spec spec = {
        "caravan sim",
        "--vehicles N --duration D [OPTION]...\n--log FILE [--dbc FILE] --duration D [OPTION]...",
        "Drives simulated vehicles through a city. Each sends 20 signals at 1 Hz, in a packet\n"
        "every 2 s. Ends once the server has it all; Ctrl-C ends the drive early.",
        options, CLIENT_OPTIONS(&flags.api)};
    options_parse(&spec, argc, argv);

    int status = flags.log || flags.dbc ? drive_into_files(&spec, &flags)
                 : flags.vehicles       ? drive_into_server(&spec, &flags)
                                  : options_refuse(&spec, "expected --vehicles N or --log FILE");
    fault_script_free(&flags.faults);
    return status;
}
