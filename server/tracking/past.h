/* The fleet as it was, from history. The applications' saved states are run on to the time asked
 * for, so the past follows the same rules as the present, and includes what came late.
 */
#pragma once

#include "server/apps/environment.h"
#include "server/stream/shelf.h"
#include "server/tracking/fleet_table.h"

/* Up to 15 minutes of samples are read for each of these. */
enum { PAST_EXACT_VEHICLES = 500 };

/* All is borrowed. */
typedef struct {
    history *store;
    shelf *catalogs;
    int64_t fill_limit_us;
    const app_directory *directory;
    fleet_table *present;
} past_source;

/* A new table of those vehicles at `*time_us`, or NULL. With more than PAST_EXACT_VEHICLES, it
 * moves that time back to a quarter of an hour, which costs one row for each. */
fleet_table *past_read(const past_source *source, const uint32_t *vehicles, size_t count,
                       int64_t *time_us, error *err);
