/* --check: one line for each thing that can keep data from arriving. */
#include "agent/run/modes.h"

#include "agent/clock/timekeeper.h"
#include "agent/run/host.h"
#include "agent/run/inputs.h"
#include "agent/state/state_files.h"
#include "agent/uplink/dialer.h"
#include "common/base/file.h"
#include "common/decode/recording.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LISTEN_US (3 * SECOND_US)
#define SEARCH_US (15 * SECOND_US) /* for a bit rate */
#define STEP_US (20 * MILLISECOND_US)
enum { LOG_READINGS = 100000, BATCH = 128 };

typedef enum { PASSED, WARNED, FAILED } verdict;

typedef struct {
    plan *plan;
    sample_list decoded, chosen;
    bool failed;
} checking;

static void say(checking *self, verdict result, const char *what, const char *format, ...)
    PRINTF_LIKE(4);

static void say(checking *self, verdict result, const char *what, const char *format, ...)
{
    static const char *const WORDS[] = {"ok", "warn", "FAIL"};
    printf("%-4s  %-6s  ", WORDS[result], what);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    self->failed |= result == FAILED;
}

static void check_remote_config(checking *self, const agent_options *options,
                                const state_place *place)
{
    rollout configs = state_load_orders(place, &(uint64_t){0});
    config_name running = rollout_running(&configs);
    if (configs.refused.is_set)
        say(self, WARNED, "config", "the last remote config was refused: %s", configs.refusal.text);
    if (!running.is_set)
        return;
    error err;
    plan *remote = plan_load(options, place->folder, &running.hash, (event_sink){0}, &err);
    if (!remote) {
        say(self, FAILED, "config", "%s", err.text);
        return;
    }
    say(self, PASSED, "config", "a remote config is in force over it");
    plan_free(self->plan);
    self->plan = remote;
}

static void check_spool(checking *self)
{
    const char *path = self->plan->config->spool_path;
    char *folder = path_beside(path, ".");
    error err;
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        say(self, FAILED, "spool", "%s is a folder; name a file in it", path);
    else if (access(folder, W_OK) == 0 && (access(path, F_OK) != 0 || access(path, W_OK) == 0))
        say(self, PASSED, "spool", "%s can be written", path);
    else if (!error_errno(&err, "%s cannot be written", path))
        say(self, FAILED, "spool", "%s", err.text);
    free(folder);
}

static void check_power(checking *self)
{
    const power_settings *power = &self->plan->config->power;
    if (!power->voltage_path)
        return;
    error err;
    double volts = host_read_volts(power, &err);
    if (isnan(volts))
        say(self, FAILED, "power", "%s; the battery is not protected", err.text);
    else if (volts < power->wake_above_v)
        say(self, FAILED, "power",
            "%.1f V, and the agent starts only from %.1f V; is the engine running, and the scale "
            "right?",
            volts, power->wake_above_v);
    else
        say(self, PASSED, "power", "%.1f V", volts);
}

static void take(checking *self, const reading *input)
{
    self->decoded.count = 0;
    decoder_take(self->plan->decoder, input, &self->decoded);
    collector_take(self->plan->collector, &self->decoded, &self->chosen, &(outlier_counts){0});
}

static void read_log(checking *self, const agent_options *options)
{
    error err;
    recording *log = recording_open(
        &(recording_options){options->logs.items, options->logs.count, options->nmea}, &err);
    recording_result result = log ? RECORDING_READING : RECORDING_FAILED;
    int count = 0;
    for (reading next; count < LOG_READINGS && log &&
                       (result = recording_next(log, &next, &err)) == RECORDING_READING;
         count++)
        take(self, &next);
    if (result == RECORDING_FAILED)
        say(self, FAILED, "bus", "%s", err.text);
    else
        say(self, count ? PASSED : FAILED, "bus", "read %d frames and sentences from the log",
            count);
    if (log)
        recording_close(log);
}

static void judge_bus(checking *self, const char *interface, const bus_status *status)
{
    if (status->problem.text[0])
        say(self, FAILED, "bus", "%s: %s", interface, status->problem.text);
    else if (status->frames && status->frames > status->error_frames)
        say(self, PASSED, "bus", "%s: %" PRIu64 " frames heard", interface, status->frames);
    else if (status->error_frames)
        say(self, FAILED, "bus", "%s: mostly errors at %u bit/s; check the bit rate and the wiring",
            interface, status->bitrate);
    else
        say(self, FAILED, "bus",
            "%s is %s, but no frame came; turn the ignition on, and check the bit rate and the "
            "wiring",
            interface, bus_state_name(status->state));
}

static bool is_searching(const inputs *open)
{
    for (size_t i = 0; i < open->bus_count; i++)
        if (sources_bus_status(open->sources, i).state == BUS_SEARCHING)
            return true;
    return false;
}

static void listen_to_buses(checking *self)
{
    const agent_config *config = self->plan->config;
    bool has_receiver = gnss_is_set(&config->gnss);
    inputs open = {0};
    error err = {"there is no [can] or [gnss] section, so nothing is read"};
    if ((!config->bus_count && !has_receiver) || !inputs_apply(&open, self->plan, &err)) {
        say(self, FAILED, "bus", "%s", err.text);
        return;
    }
    int64_t start_us = clock_boot_us(), until_us = start_us + LISTEN_US;
    for (int64_t now_us = start_us; now_us < until_us; now_us = clock_boot_us()) {
        reading readings[BATCH];
        size_t count = inputs_take(&open, readings, BATCH);
        for (size_t i = 0; i < count; i++)
            take(self, &readings[i]);
        inputs_poll(&open, now_us);
        if (is_searching(&open))
            until_us = MIN(now_us + LISTEN_US, start_us + SEARCH_US);
        if (count < BATCH)
            clock_sleep_us(STEP_US);
    }
    for (size_t i = 0; i < open.bus_count; i++) {
        bus_status status = sources_bus_status(open.sources, i);
        judge_bus(self, open.buses[i].interface, &status);
    }
    gnss_status receiver = sources_gnss_status(open.sources);
    if (receiver.sentences)
        say(self, PASSED, "gnss", "%" PRIu64 " sentences heard", receiver.sentences);
    else if (has_receiver)
        say(self, FAILED, "gnss", "%s",
            receiver.problem.text[0] ? receiver.problem.text
                                     : "no NMEA sentence came; check the device and its baud rate");
    inputs_close(&open);
}

static void check_decoding(checking *self)
{
    decoder_counts counts = decoder_count(self->plan->decoder);
    uint64_t frames = counts.decoded + counts.unknown + counts.wrong_length;
    if (!frames)
        return;
    bool captures = self->plan->config->capture_always;
    if (!counts.decoded)
        say(self, captures ? WARNED : FAILED, "dbc",
            "none of %" PRIu64 " frames is known; is it this vehicle's DBC file, on the right "
            "interface? For OBD-II, add --obd or [obd]",
            frames);
    else if (!self->chosen.count)
        say(self, captures ? WARNED : FAILED, "dbc",
            "frames are known, but the [signal] sections choose none of their signals");
    else
        say(self, counts.wrong_length > counts.decoded / 10 ? WARNED : PASSED, "dbc",
            "%" PRIu64 " of %" PRIu64 " frames decoded; %" PRIu64 " had the wrong length",
            counts.decoded, frames, counts.wrong_length);
}

/* A handshake proves both. Gives whether the server will be there to tell the time. */
static bool check_server(checking *self, const state_place *place)
{
    const agent_config *config = self->plan->config;
    keyring keys = state_load_keys(place, &config->key);
    dtls_link *link = dtls_link_new((reply_sink){0});
    dial_result result = DIAL_REFUSED;
    error why;
    for (keys.in_use = 0; result == DIAL_REFUSED && keys.in_use < keys.count;
         keys.in_use += result == DIAL_REFUSED) {
        dial_target target = {&config->server, config->name, &keys.keys[keys.in_use],
                              config->forward_secrecy};
        dialer dialing = {0};
        do {
            dtls_link_wait(link, STEP_US, -1);
            link_news news = dtls_link_news(link);
            result = dialer_step(&dialing, link, &news, &target, clock_boot_us(), &why);
        } while (result == DIAL_GOING);
    }
    dtls_link_free(link);
    say(self, result == DIAL_UNREACHABLE ? FAILED : PASSED, "server", "%s, port %u: %s",
        config->server.host, config->server.port,
        result == DIAL_UNREACHABLE ? why.text : "it answers");
    if (result == DIAL_CONNECTED)
        say(self, PASSED, "key", "accepted for %s, generation %u", config->name,
            keys.keys[keys.in_use].generation);
    else if (result == DIAL_REFUSED)
        say(self, FAILED, "key",
            "not accepted for %s: it is wrong or revoked, or that name is not enrolled on this "
            "server",
            config->name);
    else
        say(self, WARNED, "key", "not tried, since the server cannot be reached");
    return result == DIAL_CONNECTED;
}

static void check_clock(checking *self, bool connected)
{
    system_clock_use use = self->plan->config->system_clock;
    bool is_set = clock_utc_us() >= EARLIEST_UTC_US;
    if (is_set &&
        (use == SYSTEM_CLOCK_TRUST || (use == SYSTEM_CLOCK_SYNCED && host_clock_is_synchronized())))
        say(self, PASSED, "clock", "the system's clock is used");
    else if (connected)
        say(self, PASSED, "clock", "the server gives the time");
    else if (decoder_gnss_time(self->plan->decoder, &(int64_t){0}, &(int64_t){0}))
        say(self, PASSED, "clock", "GNSS gives the time");
    else
        say(self, WARNED, "clock",
            "the system's clock is not synchronized; samples get their time once GNSS or the "
            "server gives it");
}

int run_check(const agent_options *options)
{
    error err;
    checking self = {plan_load(options, NULL, NULL, (event_sink){0}, &err)};
    if (!self.plan) {
        say(&self, FAILED, "config", "%s", err.text);
        return EXIT_USAGE;
    }
    say(&self, PASSED, "config", "vehicle %s, with %zu signals chosen", self.plan->config->name,
        self.plan->chosen.catalog->signals.count);
    state_place place = state_place_of(self.plan->config);
    check_remote_config(&self, options, &place);
    check_spool(&self);
    check_power(&self);
    if (options->replay)
        read_log(&self, options);
    else
        listen_to_buses(&self);
    check_decoding(&self);
    check_clock(&self, check_server(&self, &place));
    free(place.folder);
    free(self.decoded.items);
    free(self.chosen.items);
    plan_free(self.plan);
    return self.failed ? EXIT_FAILED : EXIT_DONE;
}
