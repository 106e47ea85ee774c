/* Asks for the applications to be run again over a stretch of history, after something that they
 * look up has changed: a driver's assignment, a setting.
 *
 * The request goes through the journal, so it outlives a crash, and whatever then waits for the
 * stream to catch up waits for it too. Safe from any thread.
 */
#pragma once

#include "server/journal/journal.h"

/* Both ends are included; INT64_MIN and INT64_MAX leave one open. */
bool recompute_vehicles(journal *log, const uint32_t *vehicles, size_t count, int64_t from_us,
                        int64_t to_us, error *err);

/* Reads what follows IMPORT_RECOMPUTE. */
bool recompute_read(bytes request, int64_t *from_us, int64_t *to_us);
