/* Codes samples and frames into the chains of their lanes, and stages the records in the spool. */
#pragma once

#include "agent/record/notices.h"
#include "agent/sample/selection.h"

typedef struct recorder recorder;

recorder *recorder_new(spool *store);
void recorder_free(recorder *self);

/* Borrows `chosen` until the next call. Times are rounded down to `tick_us`. */
void recorder_use(recorder *self, const signal_selection *chosen, uint32_t tick_us);
void recorder_set_time_base(recorder *self, time_base base);

/* Into the live lane, or else the backlog's by priority. Empties `samples`. */
void recorder_write_samples(recorder *self, sample_list *samples, bool live);
void recorder_write_frame(recorder *self, const bus_frame *frame);
/* Stages the frames that do not yet fill a record. Call it before each commit. */
void recorder_flush_frames(recorder *self);

/* Nothing more is coming. */
void recorder_end(recorder *self);
