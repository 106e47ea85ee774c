/* Imports in the journal: what an ENTRY_IMPORT holds.
 *
 * An import is what a lossless agent would send, under an epoch of its own: its catalog as
 * catalog_piece records in the events lane, then sample records in the backlog lane, numbered from
 * 1 and journaled in order, then one record without a body that ends the last chain. A backlog
 * record whose number history has already passed is dropped, so an import can be run again.
 *
 * The payload's first byte says what follows.
 */
#pragma once

#include "common/record/import_epoch.h"

/* On disk: never renumbered. */
typedef enum {
    IMPORT_RECORD = 1, /* a Record */
    IMPORT_REMOVE = 2, /* nothing; removes every import of the same source as the entry's epoch */
    IMPORT_RECOMPUTE = 8, /* two times; see recompute.h */
} import_action;

/* How history names the source of an import's epoch. Never 0, which is the vehicle itself. */
static inline uint64_t import_source(uint64_t epoch)
{
    return (epoch & IMPORT_SOURCE_MASK) | 1;
}
