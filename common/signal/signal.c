#include "common/signal/signal.h"

#include <string.h>

signal_def signal_copy(const signal_def *source)
{
    signal_def copy = *source;
    copy.name = text_copy(source->name);
    copy.interface = text_copy(source->interface);
    copy.sender = text_copy(source->sender);
    copy.unit = text_copy(source->unit);
    copy.labels = source->label_count ? memory_new(source->label_count, sizeof *copy.labels) : NULL;
    for (size_t i = 0; i < source->label_count; i++)
        copy.labels[i] = (signal_label){source->labels[i].raw, text_copy(source->labels[i].text)};
    return copy;
}

void signal_free(signal_def *self)
{
    for (size_t i = 0; i < self->label_count; i++)
        free(self->labels[i].text);
    free(self->labels);
    free(self->name);
    free(self->interface);
    free(self->sender);
    free(self->unit);
}

void signal_list_free(signal_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        signal_free(&self->items[i]);
    free(self->items);
    *self = (signal_list){0};
}

static double raw_number(signal_type type, uint64_t raw)
{
    switch (type) {
    case SIGNAL_SIGNED:
        return (double)(int64_t)raw;
    case SIGNAL_FLOAT32:
        return (double)(union {
                   uint32_t bits;
                   float number;
               }){(uint32_t)raw}
            .number;
    case SIGNAL_FLOAT64:
        return (union {
                   uint64_t bits;
                   double number;
               }){raw}
            .number;
    default:
        return (double)raw;
    }
}

double signal_value(const signal_def *self, uint64_t raw)
{
    return raw_number(self->type, raw) * self->factor + self->offset;
}

static int compare_label(const void *key, const void *item)
{
    int64_t raw = *(const int64_t *)key, other = ((const signal_label *)item)->raw;
    return (raw > other) - (raw < other);
}

const char *signal_label_of(const signal_def *self, uint64_t raw)
{
    if (!self->label_count)
        return NULL;
    int64_t key = (int64_t)raw;
    const signal_label *label =
        bsearch(&key, self->labels, self->label_count, sizeof *label, compare_label);
    return label ? label->text : NULL;
}

const char *quality_name(sample_quality quality)
{
    static const char *const NAMES[] = {"measured", "outlier", "invalid", "filled"};
    return NAMES[quality];
}

/* A merge sort that skips what is in order already, as nearly everything is. */
static void merge_sort(sample *samples, size_t count, sample **scratch, size_t scratch_count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(samples, half, scratch, scratch_count);
    merge_sort(samples + half, count - half, scratch, scratch_count);
    if (samples[half - 1].time_us <= samples[half].time_us)
        return;
    if (!*scratch)
        *scratch = memory_resize(NULL, scratch_count, sizeof **scratch);
    const sample *first = memcpy(*scratch, samples, half * sizeof *samples);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool take_right = right < count && samples[right].time_us < first[left].time_us;
        samples[out] = take_right ? samples[right++] : first[left++];
    }
}

void samples_sort(sample *samples, size_t count)
{
    sample *scratch = NULL;
    merge_sort(samples, count, &scratch, count / 2);
    free(scratch);
}
