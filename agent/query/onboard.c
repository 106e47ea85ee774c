#include "agent/query/onboard_state.h"

#include "common/base/log.h"

#include <fnmatch.h>
#include <strings.h>

/* 3.7 MB and 3.3 MB when full. */
enum { MAX_KEPT_SAMPLES = 1 << 17, MAX_KEPT_FRAMES = 1 << 15 };

onboard *onboard_new(const onboard_outputs *outputs)
{
    onboard *self = memory_new(1, sizeof *self);
    self->outputs = *outputs;
    self->samples =
        (lookback){sizeof(sample), MAX_KEPT_SAMPLES, outputs->send_sample, outputs->context};
    self->frames =
        (lookback){sizeof(bus_frame), MAX_KEPT_FRAMES, outputs->send_frame, outputs->context};
    return self;
}

static void free_query(onboard_query *self)
{
    if (!self)
        return;
    matcher_free(self->matcher);
    query_group_free(&self->alone);
    query_free(self->query);
    free(self->inputs.items);
    free(self);
}

void onboard_free(onboard *self)
{
    for (size_t i = 0; i < self->count; i++)
        free_query(self->queries[i]);
    lookback_free(&self->samples);
    lookback_free(&self->frames);
    free(self->tags.items);
    free(self->uses);
    free(self->waiting.items);
    free(self);
}

static onboard_query *make_query(const Wire__Query *definition, bool under_way)
{
    error err;
    onboard_query *made = memory_new(1, sizeof *made);
    if (!(made->query = query_new(definition, &err)) ||
        (definition->capture && !id_filter_parse(definition->capture->ids, &made->ids, &err))) {
        log_warning("the query %.48s is left to the server: %s", definition->name, err.text);
        free_query(made);
        return NULL;
    }
    query_group_add(&made->alone, made->query);
    made->matcher = matcher_new(&made->alone);
    if (under_way)
        matcher_skip_current(made->matcher, 0);
    return made;
}

/* Swaps it for the same query of the old set, if that has one. */
static void take_over(onboard *self, onboard_query **made)
{
    for (size_t i = 0; *made && i < self->count; i++) {
        if (self->queries[i] && self->queries[i]->query->tag == (*made)->query->tag) {
            free_query(*made);
            *made = self->queries[i];
            self->queries[i] = NULL;
            return;
        }
    }
}

void onboard_assign(onboard *self, const Wire__QuerySet *set, bool under_way)
{
    onboard_query *next[ONBOARD_MAX_QUERIES] = {0};
    size_t count = set ? MIN(set->n_queries, COUNT_OF(next)) : 0;
    for (size_t i = 0; i < count; i++) {
        next[i] = make_query(set->queries[i], under_way);
        take_over(self, &next[i]);
    }
    for (size_t i = 0; i < COUNT_OF(next); i++) {
        free_query(self->queries[i]);
        self->queries[i] = next[i];
    }
    self->count = count;
    self->running = self->frame_capturers = 0;
}

static uint8_t judge(const onboard_query *asked, const agent_config *config,
                     const signal_list *decoded)
{
    if (!asked)
        return VERDICT_NOT_UNDERSTOOD;
    const operand_names *inputs = &asked->query->condition.inputs;
    for (size_t i = 0; i < inputs->count; i++)
        if (!signal_is_on_offer(config, decoded, inputs->items[i].name))
            return (uint8_t)(VERDICT_LACKS_INPUT + i);
    return VERDICT_RUNS;
}

void onboard_place(onboard *self, const agent_config *config, const signal_list *decoded)
{
    self->running = self->frame_capturers = 0;
    self->tags.count = 0;
    self->longest_before_us = 0;
    for (size_t i = 0; i < self->count; i++) {
        self->verdicts[i] = judge(self->queries[i], config, decoded);
        if (self->verdicts[i] != VERDICT_RUNS)
            continue;
        const query *placed = self->queries[i]->query;
        const Wire__QueryCapture *capture = placed->definition->capture;
        array_push(&self->tags, placed->tag);
        self->running |= (query_mask)1 << i;
        if (capture) {
            self->frame_capturers |= (query_mask)(capture->frames != 0) << i;
            self->longest_before_us = MAX(self->longest_before_us, (int64_t)capture->before_us);
        }
    }
}

bytes onboard_verdicts(const onboard *self)
{
    return (bytes){self->verdicts, self->count};
}

static bool captures(const Wire__QueryCapture *capture, const char *signal)
{
    for (size_t i = 0; capture && i < capture->n_signals; i++)
        if (fnmatch(capture->signals[i], signal, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static signal_use use_of(const onboard *self, const char *signal)
{
    signal_use use = {0};
    for (EACH_BIT(index, self->running)) {
        const onboard_query *user = self->queries[index];
        use.readers |= (query_mask)(query_group_input(&user->alone, signal) != NO_INPUT) << index;
        use.capturers |= (query_mask)captures(user->query->definition->capture, signal) << index;
    }
    return use;
}

static bool is_tapped(void *context, const char *signal)
{
    signal_use use = use_of(context, signal);
    return use.readers || use.capturers;
}

signal_taps onboard_taps(onboard *self)
{
    return (signal_taps){is_tapped, self, self->tags};
}

void onboard_use(onboard *self, const catalog *chosen, uint32_t tick_us)
{
    self->catalog = chosen;
    self->tick_us = tick_us;
    free(self->uses);
    self->uses = self->running ? memory_new(chosen->signals.count + 1, sizeof *self->uses) : NULL;
    for (size_t i = 0; self->uses && i < chosen->signals.count; i++)
        self->uses[i] = use_of(self, chosen->signals.items[i].name);
    for (EACH_BIT(index, self->running))
        self->queries[index]->inputs.count = 0;
    lookback_free(&self->samples);
    lookback_free(&self->frames);
}
