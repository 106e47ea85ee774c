#include "agent/run/modes.h"

#include "agent/run/battery.h"
#include "agent/run/host.h"
#include "agent/run/inputs.h"
#include "agent/run/uplink.h"
#include "common/base/log.h"

#include <string.h>

enum { BATCH = 128, MAX_BATCHES_A_TURN = 32 };
/* What is not delivered by then waits in the spool. */
#define FAREWELL_US (2 * SECOND_US)

typedef struct {
    core *core;
    inputs inputs;
    uplink *uplink; /* NULL while the battery is low */
    unsigned plan_version;
    Wire__Counters counted; /* what the core has been told of these sources */
    battery_guard battery;
    int64_t next_look_us;
} live_run;

static void flush(live_run *self, int64_t now_us)
{
    core_flush(self->core, now_us);
    core_commit(self->core);
}

/* Gives whether more are waiting. */
static bool take_readings(live_run *self)
{
    reading readings[BATCH];
    for (int batch = 0; batch < MAX_BATCHES_A_TURN; batch++) {
        size_t count = inputs_take(&self->inputs, readings, BATCH);
        for (size_t i = 0; i < count; i++) {
            sample_list chosen = core_take(self->core, &readings[i]);
            inputs_watch(&self->inputs, core_plan(self->core), &chosen);
        }
        if (count < BATCH)
            return false;
    }
    return true;
}

static void add_growth(uint64_t *total, uint64_t *counted, uint64_t now)
{
    *total += now - *counted;
    *counted = now;
}

static void report_sources(live_run *self, bool with_states)
{
    sources *open = self->inputs.sources;
    uint64_t by_kernel = 0, by_queue = sources_gnss_status(open).dropped_by_queue, malformed = 0;
    for (size_t i = 0; i < self->inputs.bus_count; i++) {
        bus_status status = sources_bus_status(open, i);
        if (with_states)
            core_set_bus_status(self->core, i, &status);
        by_kernel += status.dropped_by_kernel;
        by_queue += status.dropped_by_queue;
        malformed += status.malformed;
    }
    Wire__Counters *total = core_counters(self->core), *counted = &self->counted;
    add_growth(&total->frames_dropped_by_kernel, &counted->frames_dropped_by_kernel, by_kernel);
    add_growth(&total->frames_dropped_by_queue, &counted->frames_dropped_by_queue, by_queue);
    add_growth(&total->lines_malformed, &counted->lines_malformed, malformed);
    add_growth(&total->requests_dropped, &counted->requests_dropped, self->inputs.requests_dropped);
}

static void close_inputs(live_run *self)
{
    if (!self->inputs.sources)
        return;
    sources_stop(self->inputs.sources);
    while (take_readings(self))
        continue;
    report_sources(self, false);
    inputs_close(&self->inputs);
    wire__counters__init(&self->counted);
}

static bool follow_plan(live_run *self, error *err)
{
    if (self->inputs.sources && self->plan_version == core_plan_version(self->core))
        return true;
    self->plan_version = core_plan_version(self->core);
    if (inputs_would_reopen(&self->inputs, core_plan(self->core)))
        close_inputs(self);
    if (!inputs_apply(&self->inputs, core_plan(self->core), err))
        return false;
    report_sources(self, true);
    return true;
}

static void say_farewell(live_run *self)
{
    exchange *sender = core_exchange(self->core);
    exchange_set_hurry(sender, true);
    int64_t until_us = clock_boot_us() + FAREWELL_US;
    while (self->uplink && exchange_is_flowing(sender) && !exchange_is_drained(sender) &&
           uplink_turn(self->uplink, until_us, -1) < until_us)
        continue;
    exchange_set_hurry(sender, false);
    uplink_free(self->uplink);
    self->uplink = NULL;
}

static void look_at_battery(live_run *self, int64_t now_us)
{
    const power_settings *power = &core_plan(self->core)->config->power;
    double volts = host_read_volts(power, &(error){0});
    bool first = !self->next_look_us, was_awake = self->battery.awake;
    if (battery_allows(&self->battery, power, volts, now_us) || !(was_awake || first))
        return;
    log_warning("the battery has %.1f V: resting until it has %.1f V", volts, power->wake_above_v);
    if (!was_awake)
        return;
    char *text = text_format("%.1f", volts);
    core_report(self->core, "low_battery", (event_field[]){{"volts", text}, {0}});
    free(text);
    close_inputs(self);
    flush(self, now_us);
    say_farewell(self);
}

static bool turn(live_run *self, error *err)
{
    int64_t now_us = clock_boot_us();
    bool looks = now_us >= self->next_look_us;
    if (looks) {
        look_at_battery(self, now_us);
        self->next_look_us = now_us + SECOND_US;
    }
    if (!self->battery.awake) {
        host_report_alive(now_us);
        clock_sleep_us(SECOND_US);
        return true;
    }
    if (!self->uplink) {
        self->uplink = uplink_new(self->core);
        uplink_turn(self->uplink, 0, -1);
    }
    if (!follow_plan(self, err))
        return false;
    if (looks)
        report_sources(self, true);
    bool behind = take_readings(self);
    int64_t poll_us = inputs_poll(&self->inputs, now_us);
    if (core_flush_is_due(self->core, now_us))
        flush(self, now_us);
    uplink_turn(self->uplink, behind ? 0 : MIN(poll_us, core_next_flush_us(self->core)),
                sources_descriptor(self->inputs.sources));
    return true;
}

int run_live(core *agent)
{
    const agent_config *config = core_plan(agent)->config;
    if (!config->bus_count && !gnss_is_set(&config->gnss))
        log_warning("nothing to read yet: add a [can can0] or [gnss] section, or --replay LOG");
    live_run self = {agent};
    error err;
    bool ok = true;
    while (ok && !host_wants_stop())
        ok = turn(&self, &err);
    if (!ok)
        log_error("%s", err.text);
    close_inputs(&self);
    core_tick(agent, clock_boot_us());
    core_finish(agent, true);
    say_farewell(&self);
    return ok ? EXIT_DONE : EXIT_FAILED;
}
