/* Finds UTC for a gateway that may have no clock: the offset from the time since boot.
 *
 * Readings are stamped with the time since boot, which never steps. The best source that still
 * speaks sets the offset: small differences are slewed, large ones stepped. Reads no clock.
 */
#pragma once

#include "common/base/clock.h"

#include <stdbool.h>

/* The worst first. */
typedef enum { TIME_UNKNOWN, TIME_GNSS, TIME_SERVER, TIME_SYSTEM } time_source;

/* 2025-01-01. No live clock that says less is right. */
#define EARLIEST_UTC_US (INT64_C(1735689600) * SECOND_US)

/* Starts zeroed. */
typedef struct {
    time_source source;
    int64_t offset_us, target_us;
    int64_t heard_us, slewed_us;
    int64_t gnss_offset_us, gnss_heard_us; /* of the last fix, which the next must agree with */
} timekeeper;

/* `source` says that it was `utc_us` at `boot_us`. Gives by how much a known offset was stepped. */
int64_t timekeeper_hear(timekeeper *self, time_source source, int64_t utc_us, int64_t boot_us);
void timekeeper_slew(timekeeper *self, int64_t boot_us);

bool timekeeper_needs_server(const timekeeper *self, int64_t boot_us);
const char *time_source_name(time_source source);
