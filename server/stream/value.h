/* What a sample's value is, wherever it came from. A filled sample's raw holds a double's bits. */
#pragma once

#include "common/signal/text.h"

double sample_value(const signal_def *signal, const sample *item);
/* Empty for an invalid sample, and where the value is not finite. Gives the length. */
size_t sample_format(const signal_def *signal, const sample *item, char text[NUMBER_TEXT_SIZE]);
/* For a value that the server worked out, whose last digits would only be rounding noise. */
size_t format_computed(double value, char text[NUMBER_TEXT_SIZE]);

/* "" for none. */
const char *flaw_name(sample_flaw flaw);

/* For two samples of one signal, sender and time, from different epochs: whether one repeats the
 * other. Their catalogs may scale the signal differently. */
bool sample_repeats(const signal_def *signal, const sample *item, const signal_def *other_signal,
                    const sample *other);

/* Names it for subscribers, by content. `key` is the signal's, from its shelved catalog. */
uint64_t sample_id(uint32_t vehicle, uint64_t key, const signal_def *signal, const sample *item);

typedef union {
    double number;
    uint64_t bits;
} double_view;

static inline uint64_t double_bits(double number)
{
    return (double_view){.number = number}.bits;
}

static inline double double_of_bits(uint64_t bits)
{
    return (double_view){.bits = bits}.number;
}
