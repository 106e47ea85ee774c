/* The options by which commands choose a stretch of history, and how its times are spelled. */
#pragma once

#include "tools/caravan/client.h"

typedef struct {
    const char *from, *to, *spelling;
} time_range;

/* clang-format off */
#define TIME_RANGE_OPTIONS(self) \
    {"from", "TIME", "start here: Unix seconds, or a date such as 2026-03-01T08:00", .text = &(self)->from}, \
    {"to", "TIME", "end before this", .text = &(self)->to}, \
    {"time", "unix|iso", "how times are written; unix by default", .text = &(self)->spelling}
/* clang-format on */

/* Adds them to the path. Dates are read here, so one without a zone is in the user's. */
bool time_range_query(const time_range *self, buffer *path, error *err);

/* Reads the flag of that name in the same way, into a member of `object`. `text` may be NULL. */
bool time_to_json(json_t *object, const char *name, const char *text, error *err);

/* One such time, of the option called `name`. Does nothing where `text` is NULL. */
bool url_query_time(buffer *path, const char *name, const char *text, int64_t *time_us, error *err);
void url_query_all(buffer *path, const char *name, const word_list *values);
