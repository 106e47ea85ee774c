#include "server/stream/archive/rerun.h"

#include <ctype.h>

enum { SAMPLES_PER_STEP = 1 << 14 };

struct rerun {
    rerun_order order;
    char **patterns; /* one for each input */
    bool *seen;
    scan *samples;
    input_map inputs;
    rerun_end end;
};

/* A pattern for just that name, in any letter case. */
static char *pattern_for(const char *name)
{
    buffer pattern = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (isalpha(*at))
            buffer_printf(&pattern, "[%c%c]", tolower(*at), toupper(*at));
        else
            buffer_printf(&pattern, ispunct(*at) ? "\\%c" : "%c", *at);
    }
    return (char *)pattern.data;
}

rerun *rerun_open(const rerun_order *order)
{
    const query_group *group = order->group;
    size_t count = group->inputs.count;
    rerun *self = memory_new(1, sizeof *self);
    *self = (rerun){*order, memory_new(count, sizeof(char *)), memory_new(count, sizeof(bool)),
                    .end = {matcher_new(group), -END_OF_TIME_US, END_OF_TIME_US}};
    for (size_t i = 0; i < count; i++)
        self->patterns[i] = pattern_for(group->inputs.items[i]);
    scan_query wanted = {
        .vehicle = order->vehicle,
        .from_us = MAX(order->from_us - group->reach_us, -END_OF_TIME_US),
        .to_us = order->finds_next ? END_OF_TIME_US : MIN(order->to_us + 1, END_OF_TIME_US),
        .signals = {(const char *const *)self->patterns, count},
    };
    self->samples = scan_open(order->store, order->catalogs, &wanted);
    return self;
}

void rerun_close(rerun *self)
{
    scan_close(self->samples);
    for (size_t i = 0; i < self->order.group->inputs.count; i++)
        free(self->patterns[i]);
    free(self->patterns);
    free(self->seen);
    free(self->inputs.items);
    matcher_free(self->end.matcher);
    free(self);
}

static void take_match(void *context, const query_match *match)
{
    const rerun_order *order = context;
    if (match->event.time_us >= order->from_us)
        order->matches.take(order->matches.context, match);
}

scan_result rerun_step(rerun *self, error *err)
{
    match_sink sink = {take_match, &self->order};
    sample_span span;
    scan_result result = scan_next(self->samples, SAMPLES_PER_STEP, &span, err);
    const selection *signals = scan_signals(self->samples);
    for (size_t i = 0; i < span.count; i++) {
        const sample *next = &span.items[i];
        if (next->time_us > self->order.to_us) {
            self->end.next_us = next->time_us;
            result = SCAN_DONE;
            break;
        }
        const selected_signal *signal = &signals->signals.items[next->signal];
        uint16_t input =
            input_map_find(&self->inputs, self->order.group, next->signal, signal->def);
        if (input == NO_INPUT)
            continue;
        self->seen[input] = true;
        self->end.last_us = next->time_us;
        matcher_take(self->end.matcher, next, &(sample_source){input, signal->def, signal->catalog},
                     sink);
    }
    if (result == SCAN_DONE)
        matcher_flush(self->end.matcher, sink);
    return result;
}

bool rerun_has_seen(const rerun *self, uint16_t input)
{
    return self->seen[input];
}

rerun_end rerun_take_end(rerun *self)
{
    rerun_end end = self->end;
    self->end.matcher = NULL;
    return end;
}
