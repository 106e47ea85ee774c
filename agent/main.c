#include "agent/run/host.h"
#include "agent/run/modes.h"
#include "common/base/log.h"
#include "common/base/random.h"

#include <strings.h>
#include <sys/stat.h>

#define MIN_SPEED 0.001

static bool is_device(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static int run(const agent_options *options)
{
    core_settings settings = {options, .boot = host_boot_id(), .now_us = clock_boot_us()};
    while (!settings.epoch)
        random_secure(&settings.epoch, sizeof settings.epoch);
    host_catch_signals();
    int status = EXIT_FAILED;
    error err;
    core *agent = core_new(&settings, &status, &err);
    if (!agent) {
        log_error("%s", err.text);
        return status;
    }
    status = options->replay ? run_replay(agent, options) : run_live(agent);
    core_free(agent);
    return status;
}

static bool read_speed(const char *text, double *speed)
{
    return !text || strcasecmp(text, "max") == 0 ||
           (parse_number(text, speed, &(error){0}) && *speed >= MIN_SPEED);
}

int main(int argc, char **argv)
{
    log_set_program("caravan-agent");
    agent_options options = {0};
    const char *speed = NULL;
    bool check = false;
    const option_spec rows[] = {
        {"config", "FILE", "a config file; later ones override earlier ones",
         .list = &options.configs},
        {"spool", "FILE", "where records wait for the server (NAME.spool)", .text = &options.spool},
        {"server", "URL", "coaps://HOST:PORT", .text = &options.server},
        {"dbc", "[IFACE=]FILE", "a DBC file, in place of the config's; may be repeated",
         .list = &options.dbcs},
        {"replay", "LOG", "read this log instead of the buses; may be repeated",
         .list = &options.logs},
        {"nmea", "FILE", "an NMEA log to replay, or a receiver's device", .text = &options.nmea},
        {"obd", NULL, "decode the OBD-II replies that are heard", .flag = &options.obd},
        {"speed", "N|max", "replay N times as fast as the log's clock (max)", .text = &speed},
        {"lossless", NULL, "send every sample, unfiltered, to the microsecond",
         .flag = &options.lossless},
        {"check", NULL, "test config, bus, DBC, clock, key and server, and exit", .flag = &check},
        {0},
    };
    const command_spec spec = {
        "caravan-agent", "--config FILE... [OPTION]...",
        "Reads a vehicle's CAN buses and sends their signals to a Caravan server.\n"
        "\"caravan enroll NAME\" prints a config. A replay ends once the server has everything.",
        rows};
    options_parse(&spec, argc, argv);
    options.replay = options.logs.count || (options.nmea && !is_device(options.nmea));

    int status = EXIT_USAGE;
    if (!options.configs.count)
        options_refuse(&spec, "--config is missing; \"caravan enroll NAME\" prints one");
    else if (!read_speed(speed, &options.speed))
        options_refuse(&spec, "--speed: expected a factor such as 1 or 10, or max, got \"%s\"",
                       speed);
    else
        status = check ? run_check(&options) : run(&options);
    free(options.configs.items);
    free(options.dbcs.items);
    free(options.logs.items);
    return status;
}
