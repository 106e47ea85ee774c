/* The values inside a gap. States are held and counters follow a line. A position follows the
 * vehicle's route. All else bends from the slope before the gap to the slope after it, for as long
 * as the track's habit says that a slope lasts; a speed also covers the distance between the fixes.
 */
#pragma once

#include "server/stream/repair/gap.h"
#include "server/stream/repair/route.h"

/* Appends its samples. `travelled` is the leg that spans it, or NULL. */
void fill_gap(const gap *hole, const leg *travelled, sample_list *filled);
