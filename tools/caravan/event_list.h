/* What the commands that list the fleet's events share. Failures are logged here. */
#pragma once

#include "tools/caravan/fleet_command.h"
#include "tools/caravan/time_range.h"

/* Any may be NULL. `types` ends with NULL. */
typedef struct {
    const char *vehicle, *group, *driver, *verdict, *limit;
    const char *const *types;
    time_range range;
} event_filter;

/* clang-format off */
#define EVENT_FILTER_OPTIONS(self) \
    {"group", "GROUP", "only this group's vehicles", .text = &(self)->group}, \
    {"driver", "NAME", "only this driver's", .text = &(self)->driver}, \
    {"from", "TIME", "start here: Unix seconds, or a date such as 2026-03-01T08:00", .text = &(self)->range.from}, \
    {"to", "TIME", "end before this", .text = &(self)->range.to}, \
    {"limit", "N", "at most so many (1000)", .text = &(self)->limit}
/* clang-format on */

extern const char *const DRIVING_TYPES[];
extern const listing_column DRIVING_COLUMNS[];

/* Starts the command's path with the filter, or refuses it as wrong usage and exits. */
void event_filter_path(fleet_command *self, const command_spec *spec, const char *route,
                       const event_filter *filter);
/* The whole of a command that lists events of these types, for one vehicle or the fleet. */
int event_list_command(const char *name, const char *about, const char *const *types,
                       const listing_column *columns, int argc, char **argv);
/* Prints them, newest first. A column may show "details", which is all fields as text. */
bool event_list_print(fleet_command *self, const command_spec *spec, const event_filter *filter,
                      const listing_column *columns);
