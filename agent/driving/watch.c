#include "agent/driving/watch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const SENSED_NAMES[SENSED_COUNT] = {"accel_x", "accel_y",    "accel_z",
                                                       "speed",   "gnss_speed", "heading"};

static sensed_signal sensed_named(const char *name)
{
    sensed_signal signal = 0;
    while (signal < SENSED_COUNT && strcmp(SENSED_NAMES[signal], name) != 0)
        signal++;
    return signal;
}

void driving_watch_free(driving_watch *self)
{
    free(self->tags.items);
    free(self->sensed);
}

static bool maps_accelerometer(const agent_config *config)
{
    for (size_t i = 0; i < config->rules.count; i++)
        if (config->rules.items[i].from &&
            sensed_named(config->rules.items[i].pattern) == SENSED_ACCEL_X)
            return true;
    return false;
}

static bool is_tapped(void *context, const char *signal)
{
    const driving_watch *self = context;
    return sensed_named(signal) != SENSED_COUNT ||
           (self->others.wants && self->others.wants(self->others.context, signal));
}

signal_taps driving_watch_place(driving_watch *self, const agent_config *config, signal_taps others)
{
    self->limits = config->harsh;
    self->runs = config->detection == DETECTION_AUTO ? maps_accelerometer(config)
                                                     : config->detection == DETECTION_ON;
    if (!self->runs)
        return others;
    self->others = others;
    self->tags.count = 0;
    for (size_t i = 0; i < others.queries.count; i++)
        array_push(&self->tags, others.queries.items[i]);
    array_push(&self->tags, MANOEUVRE_TAG);
    return (signal_taps){is_tapped, self, self->tags};
}

void driving_watch_use(driving_watch *self, const catalog *chosen)
{
    self->catalog = chosen;
    self->sensed = memory_resize(self->sensed, chosen->signals.count + 1, sizeof *self->sensed);
    for (size_t i = 0; i < chosen->signals.count; i++)
        self->sensed[i] = (uint8_t)sensed_named(chosen->signals.items[i].name);
}

/* The server adds the place and the driver. */
static void tell(void *context, const manoeuvre *found)
{
    const driving_watch *self = context;
    char peak[32], speed[32];
    snprintf(peak, sizeof peak, "%.1f", found->peak_mps2);
    snprintf(speed, sizeof speed, "%.0f", found->speed_kmh);
    self->events.take(self->events.context,
                      &(vehicle_event){found->time_us,
                                       MANOEUVRE_TYPES[found->kind],
                                       {{"peak_mps2", peak},
                                        {"source", found->source},
                                        {isnan(found->speed_kmh) ? NULL : "speed_kmh", speed}}});
}

void driving_watch_take(driving_watch *self, const tapped_list *tapped)
{
    for (size_t i = 0; self->runs && i < tapped->count; i++) {
        const sample *next = &tapped->items[i].sample;
        if (self->sensed[next->signal] != SENSED_COUNT && next->quality == QUALITY_MEASURED)
            manoeuvre_take(&self->finder, next->time_us, self->sensed[next->signal],
                           signal_value(&self->catalog->signals.items[next->signal], next->raw),
                           &(manoeuvre_sink){&self->limits, tell, self});
    }
}

void driving_watch_advance(driving_watch *self, int64_t now_us)
{
    const manoeuvre_sink sink = {&self->limits, tell, self};
    if (now_us == INT64_MAX)
        manoeuvre_flush(&self->finder, &sink);
    else if (self->runs)
        manoeuvre_advance(&self->finder, now_us, &sink);
}
