#include "server/stream/value.h"

#include "common/base/random.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

double sample_value(const signal_def *signal, const sample *item)
{
    return item->quality == QUALITY_FILLED ? double_of_bits(item->raw)
                                           : signal_value(signal, item->raw);
}

size_t format_computed(double value, char text[NUMBER_TEXT_SIZE])
{
    text[0] = '\0';
    return isfinite(value) ? (size_t)snprintf(text, NUMBER_TEXT_SIZE, "%.12g", value) : 0;
}

size_t sample_format(const signal_def *signal, const sample *item, char text[NUMBER_TEXT_SIZE])
{
    double value = sample_value(signal, item);
    text[0] = '\0';
    if (item->quality == QUALITY_INVALID || !isfinite(value))
        return 0;
    if (item->quality == QUALITY_FILLED)
        return format_computed(value, text);
    return format_signal_value(signal, item->raw, text);
}

const char *flaw_name(sample_flaw flaw)
{
    static const char *const NAMES[] = {"", "no_fix", "jump", "repeat", "drift", "stuck"};
    return NAMES[flaw];
}

bool sample_repeats(const signal_def *signal, const sample *item, const signal_def *other_signal,
                    const sample *other)
{
    if (item->quality == QUALITY_INVALID || other->quality == QUALITY_INVALID)
        return item->quality == other->quality;
    if (signal->type == other_signal->type && signal->factor == other_signal->factor &&
        signal->offset == other_signal->offset)
        return item->raw == other->raw;
    double value = sample_value(signal, item);
    double size = fabs(value) + fabs(signal->offset) + fabs(other_signal->offset);
    return fabs(value - sample_value(other_signal, other)) <= 4 * DBL_EPSILON * size;
}

uint64_t sample_id(uint32_t vehicle, uint64_t key, const signal_def *signal, const sample *item)
{
    bool has_value = item->quality == QUALITY_MEASURED || item->quality == QUALITY_OUTLIER;
    const uint64_t parts[] = {vehicle, item->sender, (uint64_t)item->time_us,
                              has_value ? 0 : item->quality,
                              has_value ? double_bits(sample_value(signal, item)) : 0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = prng_next(&(prng){key ^ parts[i]});
    return key;
}
