/* Named time zones, from the system's tzdata, and their days, weeks and months. Safe from any
 * thread.
 */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

typedef struct time_zone time_zone;

/* "Europe/Berlin" or "UTC", in any letter case. */
time_zone *time_zone_open(const char *name, error *err);
/* Takes NULL. */
void time_zone_close(time_zone *self);
const char *time_zone_name(const time_zone *self);

/* Local time less UTC. */
int64_t time_zone_offset_us(const time_zone *self, int64_t time_us);

/* As parse_time, but a date or time without a zone is in this one. */
bool time_zone_parse(const time_zone *self, const char *text, int64_t *time_us, error *err);

/* Weeks start on Monday. */
typedef enum { PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH, PERIOD_WHOLE } period_kind;

/* The start of the period that holds that time, or of the one so many later. Not for PERIOD_WHOLE.
 */
int64_t period_start_us(const time_zone *zone, period_kind kind, int64_t time_us, int later);

enum { PERIOD_NAME_SIZE = 24 };

/* "2026-03-29", "2026-W13", "2026-03". */
void period_name(const time_zone *zone, period_kind kind, int64_t time_us,
                 char name[PERIOD_NAME_SIZE]);
