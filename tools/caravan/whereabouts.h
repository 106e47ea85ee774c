/* What the commands about the fleet's whereabouts share: their choice of vehicles and of a time. */
#pragma once

#include "tools/caravan/fleet_command.h"

/* Starts zeroed. */
typedef struct {
    const char *group, *search, *at;
    word_list statuses;
} whereabouts_flags;

/* clang-format off */
#define WHEREABOUTS_OPTIONS(self) \
    {"group", "GROUP", "only this group's vehicles", .text = &(self)->group}, \
    {"status", "STATUS", "only moving, idle, parked or silent ones; may be repeated", .list = &(self)->statuses}, \
    {"search", "TEXT", "only those with this in their name, plate, VIN, model or driver", .text = &(self)->search}, \
    {"at", "TIME", "as it was then: Unix seconds, or a date such as 2026-03-01T08:00", .text = &(self)->at}
/* clang-format on */

/* Adds them to the path. A date without a zone is in the user's. */
bool whereabouts_query(const whereabouts_flags *self, buffer *path, error *err);
/* Says so where the answer is for an earlier time than was asked for. */
void whereabouts_note_rounding(const whereabouts_flags *self, const json_t *answer);
