/* The options that settle how a table spells dates and numbers, where it leaves that open. */
#pragma once

#include "tools/caravan/import/table.h"

typedef struct {
    const char *dates, *decimal, *zone;
} spelling_flags;

/* clang-format off */
#define SPELLING_OPTIONS(self) \
    {"dates", "ORDER", "day-first or month-first, for 01/02/2024", .text = &(self)->dates}, \
    {"decimal", "MARK", "point or comma, for 1.234", .text = &(self)->decimal}, \
    {"zone", "NAME", "of times without one, such as Europe/Berlin (local)", .text = &(self)->zone}
/* clang-format on */

/* Makes the zone the process's own. */
bool spelling_flags_apply(const spelling_flags *self, table_options *options, error *err);
