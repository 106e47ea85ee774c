/* From decoded samples to those that are sent: maps, filters and thins each signal and sender.
 * Does no I/O and reads no clock.
 */
#pragma once

#include "agent/sample/selection.h"

typedef struct collector collector;

/* Borrows `chosen`. `source_count` is the number of the decoder's signals. Unless `lossless`, a
 * well-known signal that has several sources follows one of them for as long as that one speaks. */
collector *collector_new(const signal_selection *chosen, size_t source_count, bool lossless);
void collector_free(collector *self);

bool collector_wants(const collector *self, uint32_t source);

/* Each appends the samples to send, which index the catalog, and adds to `outliers`. */
void collector_take(collector *self, const sample_list *decoded, sample_list *out,
                    outlier_counts *outliers);
/* Gives up waiting on the filters' suspects; see filter_expire. */
void collector_expire(collector *self, int64_t now_us, sample_list *out, outlier_counts *outliers);

typedef struct {
    sample sample;
    bool is_sent; /* it is also among those to send */
} tapped_sample;

typedef ARRAY(tapped_sample) tapped_list;

/* Every sample of the tapped signals that has passed the filter. The caller empties it. */
tapped_list *collector_tapped(collector *self);
/* The time of the oldest one that a filter still holds; INT64_MAX for none. */
int64_t collector_oldest_tap_us(const collector *self);
