/* What phones and dispatch systems post, in the journal.
 *
 * An ENTRY_POSTED holds a Record as a vehicle would send it, but for its number: the pipeline gives
 * it the next one of its lane. A post's records follow each other in one group, and its chains end
 * with it. All of a vehicle's posts share one epoch, so that history packs them together.
 */
#pragma once

#include <stdint.h>

#define POSTED_EPOCH UINT64_C(0x504F535445440000) /* "POSTED" */

/* Equal samples are repeats only where their origins differ, and each post is one of its own. */
static inline uint64_t origin_of(uint64_t epoch, uint64_t first_number)
{
    return epoch == POSTED_EPOCH ? epoch + first_number : epoch;
}
