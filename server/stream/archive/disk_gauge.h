/* Tells when the disk is nearly full, and how long it will last. Does no I/O and reads no clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GAUGE_HOURS = 7 * 24 }; /* growth is averaged over a week, since fleets rest at weekends */

typedef struct {
    int64_t time_us, history_bytes;
} gauge_point;

/* Starts zeroed, but for the reserve. */
typedef struct {
    int64_t reserve_bytes;
    bool is_full;     /* from under the reserve, until a tenth more than that is free */
    double days_left; /* until then; negative while history does not grow */

    gauge_point hours[GAUGE_HOURS]; /* a ring */
    size_t hour_count;
} disk_gauge;

/* `now_us` never steps. */
void disk_gauge_update(disk_gauge *self, int64_t now_us, int64_t history_bytes, int64_t free_bytes);
