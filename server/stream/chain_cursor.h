/* A chain as history keeps it, and a cursor that reads one from its opening.
 *
 * The records stand in the order in which they came, each as varint `back`, varint size, Record.
 */
#pragma once

#include "common/record/arena.h"
#include "common/record/chain_reader.h"
#include "server/stream/shelf.h"

void chain_records_add(buffer *records, uint32_t back, bytes record);

/* Starts zeroed. The records may grow, and move, between calls. */
typedef struct {
    uint32_t next; /* the `back` of the record whose turn it is */
    size_t search_from;
    const shelved *catalog; /* NULL for frames */
    chain_reader *reader;
} chain_cursor;

void chain_cursor_free(chain_cursor *self);

/* The record whose turn it is, unpacked into `scratch`, or NULL if that has not come. */
Wire__Record *chain_cursor_peek(chain_cursor *self, bytes records, arena *scratch);

typedef enum { CHAIN_STARTED, CHAIN_LACKS_CATALOG, CHAIN_UNREADABLE } chain_start;

chain_start chain_cursor_start(chain_cursor *self, const Wire__Record *opening, shelf *catalogs,
                               history *store);

/* Decodes the record that was peeked, adds `offset_us` to its times, and moves on. */
bool chain_cursor_read(chain_cursor *self, const Wire__Record *record, int64_t offset_us,
                       sample_list *samples);

/* Reads the readable records of a stored chain, one for each call. */
typedef struct {
    shelf *catalogs;
    history *store;
    chain_info info;
    buffer records;
    chain_cursor cursor;
    arena scratch;
} chain_replay;

/* `self` starts with `catalogs` and `store` alone, and may be opened again. False if the chain is
 * gone. What does not decode is reported to the store as damage. */
bool chain_replay_open(chain_replay *self, const chain_info *chain);
/* Each appends, and gives false at the end, or where frames do not decode. */
bool chain_replay_samples(chain_replay *self, sample_list *samples);
bool chain_replay_frames(chain_replay *self, frame_list *frames);
void chain_replay_free(chain_replay *self);
