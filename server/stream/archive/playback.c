#include "server/stream/archive/playback.h"

#include "server/store/results.h"
#include "server/stream/value.h"

enum { SAMPLES_PER_STEP = 1 << 12 };

struct playback {
    playback_order order;
    const char *names[VIEW_SIGNAL_COUNT];
    scan *samples;
    ARRAY(uint8_t) signals; /* the view_signal of each that the scan has met */
    int64_t events_us;      /* those before this have been read */
    int64_t newest_us;
};

playback *playback_open(const playback_order *order)
{
    playback *self = memory_new(1, sizeof *self);
    self->order = *order;
    self->events_us = self->newest_us = order->from_us;
    for (view_signal signal = 0; signal < VIEW_SIGNAL_COUNT; signal++)
        self->names[signal] = view_signal_name(signal);
    self->samples = scan_open(order->store, order->catalogs,
                              &(scan_query){.vehicle = order->runner->vehicle,
                                            .from_us = order->from_us,
                                            .to_us = order->to_us,
                                            .signals = {self->names, VIEW_SIGNAL_COUNT},
                                            .fill_limit_us = order->fill_limit_us,
                                            .cleans = true});
    return self;
}

void playback_close(playback *self)
{
    scan_close(self->samples);
    free(self->signals.items);
    free(self);
}

static void take_event(void *context, const stored_event *stored)
{
    playback *self = context;
    Wire__Event *message = wire__event__unpack(NULL, stored->body.size, stored->body.data);
    if (!message)
        return;
    vehicle_event event = event_of_message(message, stored->time_us);
    if (runner_reads(event.type)) {
        inbox_add_event(&self->order.runner->waiting, &event);
        self->newest_us = MAX(self->newest_us, event.time_us);
    }
    wire__event__free_unpacked(message, NULL);
}

static void take_samples(playback *self, sample_span span)
{
    const selection *chosen = scan_signals(self->samples);
    while (self->signals.count < chosen->signals.count)
        array_push(&self->signals, (uint8_t)view_signal_named(
                                       chosen->signals.items[self->signals.count].def->name));
    for (size_t i = 0; i < span.count; i++) {
        const sample *next = &span.items[i];
        const selected_signal *signal = &chosen->signals.items[next->signal];
        view_signal known = self->signals.items[next->signal];
        fusion_input input;
        if (known < VIEW_SIGNAL_COUNT && runner_input(signal->catalog, known, next, signal->def,
                                                      sample_value(signal->def, next), &input))
            inbox_add_input(&self->order.runner->waiting, &input);
        self->newest_us = next->time_us;
    }
}

scan_result playback_step(playback *self, int64_t *count)
{
    sample_span span;
    scan_result result = scan_next(self->samples, SAMPLES_PER_STEP, &span, &(error){0});
    if (result == SCAN_FAILED || (result == SCAN_MORE && span.count == 0))
        return result;
    take_samples(self, span);
    *count += (int64_t)span.count;
    int64_t reached_us = result == SCAN_DONE ? self->order.to_us : self->newest_us;
    history_read_reported_events(self->order.store, self->order.runner->vehicle, self->events_us,
                                 reached_us, take_event, self);
    self->events_us = reached_us;
    runner_advance(self->order.runner, self->newest_us);
    return result;
}
