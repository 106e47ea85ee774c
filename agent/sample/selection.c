#include "agent/sample/selection.h"

#include "common/base/log.h"
#include "common/config/suggest.h"
#include "common/signal/well_known.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_PERIOD_US SECOND_US
#define DEFAULT_SILENCE_US MINUTE_US
/* What a budget takes "rate = all" for, when it has to lower it. */
#define FULL_RATE_PERIOD_US (100 * MILLISECOND_US)

typedef struct {
    const agent_config *config;
    signal_selection_options options;
    const signal_rule **rules; /* the least specific first */
    signal_list signals;
    ARRAY(channel) channels;
} selecting;

static bool rule_matches(const signal_rule *rule, const char *name)
{
    return fnmatch(rule->pattern, name, FNM_CASEFOLD) == 0;
}

static size_t specificity(const signal_rule *rule)
{
    size_t literal = 0;
    for (const char *at = rule->pattern; *at; at++)
        literal += *at != '*' && *at != '?';
    return strpbrk(rule->pattern, "*?[") ? literal : SIZE_MAX;
}

static int by_specificity(const void *a, const void *b)
{
    const signal_rule *first = *(const signal_rule *const *)a;
    const signal_rule *second = *(const signal_rule *const *)b;
    if (specificity(first) != specificity(second))
        return specificity(first) < specificity(second) ? -1 : 1;
    return (first > second) - (first < second);
}

static double set_or(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}

static void overlay(signal_rule *sum, const signal_rule *rule)
{
    /* Whoever writes a section for a signal wants it, whatever a wider one turns off. */
    if (rule->period_us != RATE_UNSET)
        sum->period_us = rule->period_us;
    else if (sum->period_us == RATE_OFF)
        sum->period_us = DEFAULT_PERIOD_US;
    if (rule->longest_silence_us >= 0)
        sum->longest_silence_us = rule->longest_silence_us;
    if (rule->filter >= 0)
        sum->filter = rule->filter;
    if (rule->low_priority >= 0)
        sum->low_priority = rule->low_priority;
    sum->deadband = set_or(rule->deadband, sum->deadband);
    sum->minimum = set_or(rule->minimum, sum->minimum);
    sum->maximum = set_or(rule->maximum, sum->maximum);
    sum->max_per_second = set_or(rule->max_per_second, sum->max_per_second);
}

static signal_rule sum_of_rules(const selecting *self, const char *name)
{
    signal_rule sum = {.deadband = -1, .minimum = NAN, .maximum = NAN, .max_per_second = NAN};
    if (self->options.lossless)
        return sum;
    sum.period_us = DEFAULT_PERIOD_US;
    sum.longest_silence_us = DEFAULT_SILENCE_US;
    sum.filter = true;
    for (size_t i = 0; i < self->config->rules.count; i++)
        if (rule_matches(self->rules[i], name))
            overlay(&sum, self->rules[i]);
    if (self->options.slowdown > 1 && sum.period_us != RATE_OFF) {
        sum.period_us = MAX(sum.period_us, FULL_RATE_PERIOD_US) * self->options.slowdown;
        sum.longest_silence_us *= self->options.slowdown;
    }
    return sum;
}

/* Takes `signal`. */
static void offer(selecting *self, uint32_t source, signal_def signal)
{
    signal_rule rule = sum_of_rules(self, signal.name);
    const signal_taps *taps = &self->options.taps;
    bool is_off = rule.period_us == RATE_OFF;
    bool is_tapped = taps->wants && taps->wants(taps->context, signal.name);
    if (is_off && !is_tapped) {
        signal_free(&signal);
        return;
    }
    signal.period_us = is_off ? 0 : rule.period_us;
    if (rule.deadband >= 0 && !is_off) {
        signal.deadband = MAX(rule.deadband, DBL_MIN); /* 0 sends every change */
        signal.longest_silence_us = MAX(rule.longest_silence_us, rule.period_us);
    }
    filter_limits limits = filter_limits_of(&signal);
    limits.minimum = set_or(rule.minimum, limits.minimum);
    limits.maximum = set_or(rule.maximum, limits.maximum);
    limits.max_per_second = set_or(rule.max_per_second, limits.max_per_second);
    array_push(&self->signals, signal);
    array_push(&self->channels,
               (channel){source, rule.filter, rule.low_priority, limits, is_tapped, is_off});
}

static signal_def mapped_signal(const signal_def *source, const signal_rule *rule)
{
    const well_known_signal *known = well_known_find(rule->pattern);
    double scale = set_or(rule->scale, 1);
    signal_def mapped = *source;
    mapped.name = (char *)known->name;
    mapped.unit = (char *)known->unit;
    mapped.kind = known->kind;
    mapped.factor = source->factor * scale;
    mapped.offset = source->offset * scale + set_or(rule->offset, 0);
    mapped.label_count = 0;
    return signal_copy(&mapped);
}

static void offer_source(selecting *self, uint32_t index, const signal_def *source)
{
    bool replaced = false;
    for (size_t i = 0; i < self->config->rules.count; i++) {
        const signal_rule *rule = &self->config->rules.items[i];
        if (!rule->from)
            continue;
        replaced |= strcmp(rule->pattern, source->name) == 0;
        if (strcasecmp(rule->from, source->name) == 0)
            offer(self, index, mapped_signal(source, rule));
    }
    if (!replaced)
        offer(self, index, signal_copy(source));
}

static const char *nearest_name(const signal_list *signals, const char *typed)
{
    suggestion nearest = {.typed = typed};
    for (size_t i = 0; i < signals->count; i++)
        suggestion_offer(&nearest, signals->items[i].name);
    return nearest.best;
}

static bool check_rule(const signal_rule *rule, const signal_list *decoded, bool warn, error *err)
{
    for (const signal_def *signal = decoded->items; signal < decoded->items + decoded->count;
         signal++)
        if (rule->from ? strcasecmp(rule->from, signal->name) == 0
                       : rule_matches(rule, signal->name))
            return true;
    if (rule->from && !decoded->count)
        return error_set(err, "%s: [signal %s] from: no DBC file is given, so there is no \"%s\"",
                         rule->origin, rule->pattern, rule->from);
    if (rule->from)
        return error_set(err, "%s: [signal %s] from: there is no signal \"%s\"; did you mean %s?",
                         rule->origin, rule->pattern, rule->from,
                         nearest_name(decoded, rule->from));
    if (warn && decoded->count && !well_known_find(rule->pattern))
        log_warning("%s: [signal %s] matches no signal; did you mean %s?", rule->origin,
                    rule->pattern, nearest_name(decoded, rule->pattern));
    return true;
}

bool signal_selection_make(const agent_config *config, const signal_list *decoded,
                           signal_selection_options options, signal_selection *made, error *err)
{
    for (size_t i = 0; i < config->rules.count; i++)
        if (!check_rule(&config->rules.items[i], decoded, options.warn, err))
            return false;
    selecting self = {config, options, memory_new(config->rules.count + 1, sizeof(signal_rule *))};
    for (size_t i = 0; i < config->rules.count; i++)
        self.rules[i] = &config->rules.items[i];
    qsort(self.rules, config->rules.count, sizeof(signal_rule *), by_specificity);
    for (uint32_t i = 0; i < decoded->count; i++)
        offer_source(&self, i, &decoded->items[i]);
    free(self.rules);
    *made = (signal_selection){catalog_with_queries(&self.signals, &options.taps.queries, err),
                               self.channels.items};
    if (!made->catalog)
        signal_selection_free(made);
    return made->catalog != NULL;
}

void signal_selection_free(signal_selection *self)
{
    catalog_free(self->catalog);
    free(self->channels);
    *self = (signal_selection){0};
}

bool signal_is_on_offer(const agent_config *config, const signal_list *decoded, const char *name)
{
    for (size_t i = 0; i < config->rules.count; i++)
        if (config->rules.items[i].from && strcasecmp(config->rules.items[i].pattern, name) == 0)
            return true;
    for (size_t i = 0; i < decoded->count; i++)
        if (strcasecmp(decoded->items[i].name, name) == 0)
            return true;
    return false;
}
