#include "agent/run/inputs.h"

#include <string.h>

/* What "rate = all" asks of an ECU, and the fastest that anything does. */
#define FASTEST_POLL_US (100 * MILLISECOND_US)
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
    bool has_receiver = config->gnss.device || config->gnss.gpsd.host[0];
    self->sources =
        sources_open(self->buses, self->bus_count, has_receiver ? &config->gnss : NULL, err);
    for (size_t i = 0; i < self->bus_count; i++)
        self->buses[i].socket = NULL;
    return self->sources != NULL;
}

typedef struct {
    ARRAY(pid_request) pids;
    ARRAY(uds_request) uds;
} request_lists;

/* Each is asked for as often as the fastest of its signals needs. */
static void want_pid(request_lists *lists, pid_request wanted)
{
    for (pid_request *item = lists->pids.items; item < lists->pids.items + lists->pids.count;
         item++) {
        if (item->pid == wanted.pid) {
            item->period_us = MIN(item->period_us, wanted.period_us);
            return;
        }
    }
    array_push(&lists->pids, wanted);
}

static void want_uds(request_lists *lists, const uds_value *value, int64_t period_us)
{
    for (uds_request *item = lists->uds.items; item < lists->uds.items + lists->uds.count; item++) {
        if (item->request_id == value->request_id && item->identifier == value->identifier) {
            item->period_us = MIN(item->period_us, period_us);
            return;
        }
    }
    array_push(&lists->uds,
               (uds_request){value->request_id, value->response_id, value->identifier, period_us});
}

static poller *make_poller(const plan *wanted)
{
    const agent_config *config = wanted->config;
    const signal_list *signals = &wanted->chosen.catalog->signals;
    request_lists lists = {0};
    for (size_t i = 0; i < signals->count; i++) {
        uint32_t source = wanted->chosen.channels[i].source;
        int64_t period_us = MAX(signals->items[i].period_us, FASTEST_POLL_US);
        uint8_t pid = 0;
        size_t index = 0;
        if (decoder_obd_pid(wanted->decoder, source, &pid))
            want_pid(&lists, (pid_request){pid, period_us});
        else if (decoder_uds_value(wanted->decoder, source, &index))
            want_uds(&lists, &config->uds.items[index].value, period_us);
    }
    poller_settings settings = {
        .obd = lists.pids.count || !lists.uds.count,
        .pids = lists.pids.items,
        .pid_count = lists.pids.count,
        .uds = lists.uds.items,
        .uds_count = lists.uds.count,
        .trouble_code_period_us = config->trouble_code_period_us,
        .probe_period_us = config->probe_period_us,
    };
    memcpy(settings.interface, config->obd_interface, INTERFACE_NAME_SIZE);
    poller *made = poller_new(&settings);
    free(lists.pids.items);
    free(lists.uds.items);
    return made;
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
            self->poller = make_poller(wanted);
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
