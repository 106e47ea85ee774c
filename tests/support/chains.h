/* Collects what a chain writer gives out, and reads it back as a server would. */
#pragma once

#include "common/record/chain_reader.h"
#include "common/record/chain_writer.h"

/* Starts zeroed. */
typedef struct {
    ARRAY(Wire__Record *) records;
    ARRAY(uint32_t) items;
    size_t chains, total_size;
    buffer joined; /* every record's bytes */
} record_log;

/* Asserts that each record keeps the protocol's limits, and is what the writer says of it. */
record_sink record_log_sink(record_log *self);
void record_log_free(record_log *self);

/* Asserts that all decodes, and that no chain spans too much. One of the lists may be NULL. */
void record_log_read(const record_log *self, const catalog *signals, sample_list *samples,
                     frame_list *frames);

/* Signals named s0, s1 and so on, each otherwise like one of the `shapes` in turn. */
catalog *catalog_of(const signal_def *shapes, size_t shape_count, size_t count);
