/* What `caravan decode` prints: samples, events or signals as CSV, or frames. */
#pragma once

#include "common/base/buffer.h"
#include "common/can/frame.h"
#include "common/signal/event.h"
#include "common/signal/text.h"

typedef struct row_tail row_tail;

/* Starts zeroed but for the first four. */
typedef struct {
    const signal_list *signals;
    const bool *has_sender; /* whether to print its samples, up to SENDER_NONE */
    bool iso_time, with_labels;
    sample_list waiting;
    row_tail *tails;           /* one for each signal */
    char time[TIME_TEXT_SIZE]; /* of the latest sample */
    size_t time_size;
    int64_t second_us; /* at which that time's second began */
    buffer text;
    uint64_t count;
} decode_rows;

/* Prints what waits. */
void decode_rows_flush(decode_rows *self);
void decode_rows_free(decode_rows *self);

void decode_rows_sample_header(decode_rows *self);
/* The list to append samples of this time to. The measured ones come out by sender and then by
 * signal, as `caravan export` gives them. */
sample_list *decode_rows_samples_at(decode_rows *self, int64_t time_us);

void decode_rows_event_header(decode_rows *self);
void decode_rows_event(decode_rows *self, const vehicle_event *event);

/* A line of a candump log. */
void decode_rows_frame(decode_rows *self, const bus_frame *frame);

void decode_rows_signal_header(decode_rows *self);
void decode_rows_signal(decode_rows *self, const signal_def *signal);
