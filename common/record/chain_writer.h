/* Codes one lane's samples or frames into numbered records, each against the earlier ones of its
 * chain. Opens a new chain when the span or size limit is near. Does no I/O and reads no clock.
 */
#pragma once

#include "common/can/frame.h"
#include "common/record/catalog.h"
#include "proto/record.pb-c.h"

typedef struct {
    Wire__Lane lane;
    uint64_t number;
    uint64_t chain; /* the number that opened its chain */
    uint32_t items; /* samples or frames in it */
    bytes encoded;  /* a Record; valid during the call */
} written_record;

typedef struct {
    void (*take)(void *context, const written_record *record);
    void *context;
} record_sink;

typedef struct {
    Wire__Lane lane;
    const catalog *catalog; /* borrowed; NULL for frames */
    uint32_t tick_us;       /* samples only: 1 to 1,000,000 */
    uint64_t boot;          /* 0 where times are UTC */
} chain_settings;

typedef struct chain_writer chain_writer;

/* A change of settings takes a new writer. */
chain_writer *chain_writer_new(const chain_settings *settings);
void chain_writer_free(chain_writer *self);

/* Writes all of them, as records of consecutive stretches of time that take their numbers from
 * `*next_number` on. Samples are sorted by time, at multiples of the tick, and not filled; a call
 * may start before the last one ended. */
void chain_write_samples(chain_writer *self, const sample *samples, size_t count,
                         uint64_t *next_number, record_sink sink);

/* Codes a frame at once, and gives out a record whenever one is full. Times may step back. The
 * writer then holds up to 4 MiB. Flush before anything else takes a number from the lane. */
void chain_write_frame(chain_writer *self, const bus_frame *frame, uint64_t *next_number,
                       record_sink sink);
/* Gives out the frames that are coded so far, if any. */
void chain_flush_frames(chain_writer *self, uint64_t *next_number, record_sink sink);
