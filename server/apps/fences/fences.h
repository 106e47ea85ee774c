/* Geofences: raises fence_enter, fence_exit, fence_dwell and fence_speeding. It shares a
 * fence_shelf. See docs/fences.md. */
#pragma once

#include "server/apps/app.h"

enum { FENCES_MAX_VISITS = 24 }; /* that one vehicle is in at a time */

extern const application FENCES_APP;
