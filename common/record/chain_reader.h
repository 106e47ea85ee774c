/* Decodes the records of one chain, in order from its opening. Safe on any bytes. After a failure,
 * the rest of the chain cannot be decoded.
 */
#pragma once

#include "common/base/hot_set.h"
#include "common/can/frame.h"
#include "common/record/catalog.h"
#include "proto/record.pb-c.h"

typedef struct chain_reader chain_reader;
typedef ARRAY(bus_frame) frame_list;

/* `signals` is the catalog that the opening names, borrowed; NULL for frames. */
chain_reader *chain_reader_new(const Wire__Record *opening, const catalog *signals, error *err);
void chain_reader_free(chain_reader *self);
void chain_reader_note_hot(const chain_reader *self, hot_set *hot);

/* Each appends what the next record holds, the opening first, or nothing on failure. Times are as
 * written: the caller adds the boot's offset. Samples come by time, and for one signal, sender and
 * time in the order written. */
bool chain_read_samples(chain_reader *self, const Wire__Record *record, sample_list *samples,
                        error *err);
bool chain_read_frames(chain_reader *self, const Wire__Record *record, frame_list *frames,
                       error *err);
