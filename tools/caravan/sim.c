#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/cli/options.h"
#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "tools/caravan/commands.h"
#include "tools/sim/drive_files.h"

#include <strings.h>

#define LOG_START_US (INT64_C(1748851200) * SECOND_US) /* 2025-06-02T08:00:00Z */
#define LONGEST_DRIVE_US (366 * DAY_US)

typedef struct {
    const char *duration, *seed, *start, *truth;
    const char *log, *dbc;
} sim_flags;

static bool read_start(const char *text, int64_t *start_us, error *err)
{
    if (strcasecmp(text, "now") == 0)
        *start_us = clock_utc_us();
    else if (!parse_time(text, start_us, err))
        return false;
    return *start_us >= 0 || error_set(err, "expected a time since 1970, got \"%s\"", text);
}

static bool read_drive(const sim_flags *flags, drive_files *drive, error *err)
{
    int64_t seed = 1;
    if (!flags->duration)
        return error_set(err, "--duration is needed, such as --duration 10min");
    if (!parse_duration(flags->duration, &drive->duration_us, err))
        return error_prefix(err, "--duration");
    if (drive->duration_us < SECOND_US || drive->duration_us > LONGEST_DRIVE_US)
        return error_set(err, "--duration: expected 1s to 366d, got \"%s\"", flags->duration);
    if (flags->seed && !parse_integer(flags->seed, 0, INT64_MAX, &seed, err))
        return error_prefix(err, "--seed");
    if (flags->start && !read_start(flags->start, &drive->start_us, err))
        return error_prefix(err, "--start");
    drive->seed = (uint64_t)seed;
    return true;
}

int command_sim(int argc, char **argv)
{
    sim_flags flags = {0};
    const option_spec options[] = {
        {"duration", "D", "how long to drive, such as 90s or 2h", .text = &flags.duration},
        {"seed", "N", "picks the drives; 1 by default", .text = &flags.seed},
        {"start", "T", "the first sample's time, or now", .text = &flags.start},
        {"truth", "FILE", "write every value as CSV", .text = &flags.truth},
        {"log", "FILE", "write one vehicle's candump log", .text = &flags.log},
        {"dbc", "FILE", "write its DBC", .text = &flags.dbc},
        {0},
    };
    const command_spec spec = {"caravan sim", "--log FILE [--dbc FILE] --duration D [OPTION]...",
                               "Drives a simulated vehicle through a city.", options};
    options_parse(&spec, argc, argv);

    error err;
    drive_files drive = {
        .start_us = LOG_START_US, .log = flags.log, .dbc = flags.dbc, .truth = flags.truth};
    if (!flags.log && !flags.dbc)
        return options_refuse(&spec, "expected --log FILE");
    if (!read_drive(&flags, &drive, &err))
        return options_refuse(&spec, "%s", err.text);
    if (drive_files_write(&drive, &err))
        return EXIT_DONE;
    log_error("%s", err.text);
    return EXIT_FAILED;
}
