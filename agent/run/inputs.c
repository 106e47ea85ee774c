#include "agent/run/inputs.h"

#include "agent/run/requests.h"

#include <string.h>

#define MOVING_KMH 10.0

static bus_settings settings_of(const agent_config *config, size_t bus)
{
    bus_settings settings = config->buses[bus].settings;
    settings.quiet =
        config->probe_period_us && strcmp(settings.interface, config->obd_interface) == 0;
    return settings;
}

bool inputs_would_reopen(const inputs *self, const plan *wanted)
{
    const agent_config *config = wanted->config;
    bool same = self->bus_count == config->bus_count && self->gnss_baud == config->gnss.baud;
    for (size_t i = 0; same && i < self->bus_count; i++) {
        bus_settings was = self->buses[i], is = settings_of(config, i);
        same = strcmp(was.interface, is.interface) == 0 && was.bitrate == is.bitrate &&
               was.data_bitrate == is.data_bitrate && was.restart_ms == is.restart_ms &&
               was.transmit == is.transmit && was.quiet == is.quiet;
    }
    return self->sources && !same;
}

static bool open_sources(inputs *self, const agent_config *config, error *err)
{
    self->bus_count = config->bus_count;
    self->gnss_baud = config->gnss.baud;
    for (size_t i = 0; i < self->bus_count; i++)
        self->buses[i] = settings_of(config, i);
    self->sources = sources_open(self->buses, self->bus_count, &config->gnss, err);
    for (size_t i = 0; i < self->bus_count; i++)
        self->buses[i].socket = NULL;
    return self->sources != NULL;
}

static void drop_poller(inputs *self)
{
    if (self->poller)
        poller_free(self->poller);
    self->poller = NULL;
}

bool inputs_apply(inputs *self, const plan *wanted, error *err)
{
    if (inputs_would_reopen(self, wanted))
        inputs_close(self);
    drop_poller(self);
    if (!self->sources && !open_sources(self, wanted->config, err))
        return false;
    for (size_t i = 0; i < self->bus_count; i++) {
        if (strcmp(self->buses[i].interface, wanted->config->obd_interface) == 0) {
            self->polled_bus = i;
            self->poller = poller_for_plan(wanted);
        }
    }
    return true;
}

void inputs_close(inputs *self)
{
    drop_poller(self);
    if (self->sources)
        sources_close(self->sources);
    *self = (inputs){0};
}

size_t inputs_take(inputs *self, reading *readings, size_t capacity)
{
    size_t count = sources_take(self->sources, readings, capacity);
    for (size_t i = 0; self->poller && i < count; i++)
        if (readings[i].kind == READING_FRAME)
            poller_hear(self->poller, &readings[i].frame);
    return count;
}

static bool shows_running(const signal_def *signal, uint64_t raw)
{
    if (strcmp(signal->name, "ignition") == 0)
        return signal_value(signal, raw) >= 0.5;
    return (strcmp(signal->name, "speed") == 0 || strcmp(signal->name, "gnss_speed") == 0) &&
           signal_value(signal, raw) > MOVING_KMH;
}

void inputs_watch(inputs *self, const plan *current, const sample_list *chosen)
{
    for (size_t i = 0; self->poller && i < chosen->count; i++) {
        const sample *item = &chosen->items[i];
        if (item->quality == QUALITY_MEASURED &&
            shows_running(&current->chosen.catalog->signals.items[item->signal], item->raw))
            poller_vehicle_runs(self->poller, item->time_us);
    }
}

int64_t inputs_poll(inputs *self, int64_t now_us)
{
    if (!self->poller || !sources_bus_status(self->sources, self->polled_bus).can_transmit)
        return INT64_MAX;
    for (bus_frame frame; poller_next(self->poller, now_us, &frame);) {
        if (!sources_send(self->sources, &frame)) {
            self->requests_dropped++;
            poller_send_failed(self->poller, now_us);
            break;
        }
    }
    return poller_due_us(self->poller);
}
