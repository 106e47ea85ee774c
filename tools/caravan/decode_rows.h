/* What `caravan decode` prints: samples, events or signals as CSV, or frames. */
#pragma once

#include "common/base/buffer.h"
#include "common/can/frame.h"
#include "common/signal/event.h"
#include "common/signal/signal.h"

typedef struct row_tail row_tail;

/* Starts zeroed but for the first three. */
typedef struct {
    const signal_list *signals;
    bool iso_time, with_labels;
    sample_list waiting;
    row_tail *tails; /* one for each signal */
    buffer text;
    uint64_t count;
} decode_rows;

/* Prints what waits. */
void decode_rows_flush(decode_rows *self);
void decode_rows_free(decode_rows *self);

void decode_rows_sample_header(decode_rows *self);
/* `items` have one time. All of that time come out by sender and then by signal, as
 * `caravan export` gives them. */
void decode_rows_samples(decode_rows *self, const sample *items, size_t count);

void decode_rows_event_header(decode_rows *self);
void decode_rows_event(decode_rows *self, const vehicle_event *event);

/* A line of a candump log. */
void decode_rows_frame(decode_rows *self, const bus_frame *frame);

void decode_rows_signal_header(decode_rows *self);
void decode_rows_signal(decode_rows *self, const signal_def *signal);
