/* Remembers, in the spool, the boots whose records still count from the boot, and maps them to UTC
 * once that is known. Everything is staged, and commits with the records that it is about.
 */
#pragma once

#include "agent/spool/spool.h"

/* Call it with each commit while the time is unknown. `system_offset_us` is what the system's
 * unverified clock says, or 0. */
void boots_note(spool *store, uint64_t boot, int64_t now_us, int64_t system_offset_us);

/* Writes a Clock record for each. An earlier boot is estimated: by its system's clock where that
 * fits, else just before the next boot. */
void boots_map(spool *store, uint64_t boot, int64_t offset_us);
/* Writes the latest Clock records again, for a server that may have lost them. */
void boots_repeat(spool *store);
