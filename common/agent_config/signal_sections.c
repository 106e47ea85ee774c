/* [signal] and [uds]. */
#include "common/agent_config/sections.h"

#include "common/config/suggest.h"
#include "common/signal/well_known.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static void *refuse_section(const ini_entry *header, error *err)
{
    error_set(err, "[%s] is past the limit of %d such sections", header->argument,
              CONFIG_MAX_SECTIONS);
    return NULL;
}

void *open_signal_section(void *context, const ini_entry *header, error *err)
{
    config_layer *layer = context;
    agent_config *config = layer->config;
    size_t index = 0;
    while (index < config->rules.count &&
           strcasecmp(config->rules.items[index].pattern, header->argument) != 0)
        index++;
    if (index == CONFIG_MAX_SECTIONS)
        return refuse_section(header, err);
    if (index == config->rules.count)
        array_push(&config->rules, (signal_rule){.pattern = text_copy(header->argument),
                                                 .period_us = RATE_UNSET,
                                                 .deadband = NAN,
                                                 .longest_silence_us = -1,
                                                 .filter = -1,
                                                 .low_priority = -1,
                                                 .minimum = NAN,
                                                 .maximum = NAN,
                                                 .max_per_second = NAN,
                                                 .scale = NAN,
                                                 .offset = NAN});
    layer->rule = &config->rules.items[index];
    replace_text(&layer->rule->origin, text_format("%s:%d", header->file, header->line));
    return layer;
}

SETTER(rate)
{
    int64_t *period_us = &layer->rule->period_us;
    if (strcasecmp(entry->value, "all") == 0)
        *period_us = RATE_ALL;
    else if (strcasecmp(entry->value, "off") == 0)
        *period_us = RATE_OFF;
    else if (!parse_rate(entry->value, period_us, err) || *period_us > 30 * DAY_US)
        return error_set(err, "expected 1Hz or 0.1Hz, a period such as 10s, all or off, got \"%s\"",
                         entry->value);
    return true;
}

static bool read_magnitude(const char *text, double *value, error *err)
{
    return parse_number(text, value, err) &&
           (*value >= 0 || error_set(err, "expected 0 or more, got \"%s\"", text));
}

static bool read_factor(const char *text, double *value, error *err)
{
    return parse_number(text, value, err) &&
           (*value != 0 || error_set(err, "expected a number other than 0"));
}

SETTER(deadband)
{
    layer->rule->deadband = -1;
    return strcasecmp(entry->value, "off") == 0 ||
           read_magnitude(entry->value, &layer->rule->deadband, err);
}

SETTER(longest_silence)
{
    return read_duration(entry, SECOND_US, DAY_US, "1s to 1d", &layer->rule->longest_silence_us,
                         err);
}

SETTER(filter)
{
    bool on = false;
    bool ok = parse_switch(entry->value, &on, err);
    layer->rule->filter = on;
    return ok;
}

SETTER(priority)
{
    return parse_choice(entry->value, (const char *[]){"normal", "low", NULL},
                        &layer->rule->low_priority, err);
}

static bool check_range(const signal_rule *rule, error *err)
{
    return !(rule->minimum > rule->maximum) || error_set(err, "min is above max");
}

SETTER(min)
{
    return parse_number(entry->value, &layer->rule->minimum, err) && check_range(layer->rule, err);
}

SETTER(max)
{
    return parse_number(entry->value, &layer->rule->maximum, err) && check_range(layer->rule, err);
}

SETTER(max_change)
{
    return read_magnitude(entry->value, &layer->rule->max_per_second, err);
}

static bool require_well_known(signal_rule *rule, error *err)
{
    suggestion nearest = {.typed = rule->pattern};
    for (const well_known_signal *known = WELL_KNOWN_SIGNALS; known->name; known++) {
        if (strcasecmp(known->name, rule->pattern) == 0)
            return replace_text(&rule->pattern, text_copy(known->name));
        suggestion_offer(&nearest, known->name);
    }
    return error_set(err, "only a well-known signal can be mapped; did you mean [signal %s]?",
                     nearest.best);
}

SETTER(from)
{
    return require_well_known(layer->rule, err) &&
           replace_text(&layer->rule->from, *entry->value ? text_copy(entry->value) : NULL);
}

SETTER(scale)
{
    return require_well_known(layer->rule, err) &&
           read_factor(entry->value, &layer->rule->scale, err);
}

SETTER(offset)
{
    return require_well_known(layer->rule, err) &&
           parse_number(entry->value, &layer->rule->offset, err);
}

const ini_key SIGNAL_KEYS[] = {
    {"rate", set_rate},
    {"deadband", set_deadband},
    {"longest_silence", set_longest_silence},
    {"priority", set_priority},
    {"filter", set_filter},
    {"min", set_min},
    {"max", set_max},
    {"max_change", set_max_change},
    {"from", set_from},
    {"scale", set_scale},
    {"offset", set_offset},
    {0},
};

void *open_uds_section(void *context, const ini_entry *header, error *err)
{
    config_layer *layer = context;
    agent_config *config = layer->config;
    size_t index = 0;
    while (index < config->uds.count &&
           strcmp(config->uds.items[index].value.name, header->argument) != 0)
        index++;
    if (index == CONFIG_MAX_SECTIONS)
        return refuse_section(header, err);
    if (index == config->uds.count)
        array_push(&config->uds, (uds_config){.value = {.name = text_copy(header->argument),
                                                        .unit = text_copy(""),
                                                        .length = 1,
                                                        .factor = 1}});
    layer->uds = &config->uds.items[index];
    replace_text(&layer->uds->origin, text_format("%s:%d", header->file, header->line));
    return layer;
}

static bool read_hex(const char *text, uint32_t max, const char *example, uint32_t *value,
                     error *err)
{
    char *end = NULL;
    unsigned long long number = strtoull(text, &end, 16);
    *value = (uint32_t)number;
    return (isxdigit((unsigned char)*text) && !*end && number <= max) ||
           error_set(err, "expected hex such as %s, got \"%s\"", example, text);
}

SETTER(request)
{
    return read_hex(entry->value, 0x1FFFFFFF, "7E4", &layer->uds->value.request_id, err);
}

SETTER(response)
{
    return read_hex(entry->value, 0x1FFFFFFF, "7EC", &layer->uds->value.response_id, err);
}

SETTER(identifier)
{
    uint32_t identifier = 0;
    layer->uds->has_identifier = read_hex(entry->value, UINT16_MAX, "0101", &identifier, err);
    layer->uds->value.identifier = (uint16_t)identifier;
    return layer->uds->has_identifier;
}

SETTER(start)
{
    int64_t start = 0;
    bool ok = parse_integer(entry->value, 0, 4091, &start, err);
    layer->uds->value.start_byte = (uint16_t)start;
    return ok;
}

SETTER(length)
{
    int64_t length = 0;
    bool ok = parse_integer(entry->value, 1, 8, &length, err);
    layer->uds->value.length = (uint8_t)length;
    return ok;
}

SETTER(uds_signed)
{
    return parse_switch(entry->value, &layer->uds->value.is_signed, err);
}

SETTER(uds_scale)
{
    return read_factor(entry->value, &layer->uds->value.factor, err);
}

SETTER(uds_offset)
{
    return parse_number(entry->value, &layer->uds->value.offset, err);
}

SETTER(unit)
{
    return replace_text(&layer->uds->value.unit, text_copy(entry->value));
}

const ini_key UDS_KEYS[] = {
    {"request", set_request},
    {"response", set_response},
    {"identifier", set_identifier},
    {"start", set_start},
    {"length", set_length},
    {"signed", set_uds_signed},
    {"scale", set_uds_scale},
    {"offset", set_uds_offset},
    {"unit", set_unit},
    {0},
};
