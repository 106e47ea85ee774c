#include "agent/clock/timekeeper.h"

#include "common/base/memory.h"

#define STEP_ABOVE_US (2 * SECOND_US)
/* A crystal drifts a tenth of a second in this long. */
#define REFRESH_US (30 * MINUTE_US)
#define STALE_US (3 * REFRESH_US)
/* Receivers count weeks in 10 bits, and guess the rest. */
#define GNSS_ROLLOVER_US (7168 * DAY_US)
enum { SLEW_DIVISOR = 2000 };

/* One fix can be years off. */
static bool confirms_last_fix(timekeeper *self, int64_t offset_us, int64_t boot_us)
{
    bool agrees =
        boot_us > self->gnss_heard_us && llabs(offset_us - self->gnss_offset_us) < SECOND_US;
    self->gnss_offset_us = offset_us;
    self->gnss_heard_us = boot_us;
    return agrees;
}

int64_t timekeeper_hear(timekeeper *self, time_source source, int64_t utc_us, int64_t boot_us)
{
    while (source == TIME_GNSS && utc_us >= 0 && utc_us < EARLIEST_UTC_US)
        utc_us += GNSS_ROLLOVER_US;
    int64_t offset_us = utc_us - boot_us;
    if (utc_us < EARLIEST_UTC_US ||
        (source < self->source && boot_us - self->heard_us < STALE_US) ||
        (source == TIME_GNSS && !confirms_last_fix(self, offset_us, boot_us)))
        return 0;
    bool known = self->source != TIME_UNKNOWN;
    int64_t step_us = offset_us - self->offset_us;
    bool steps = !known || llabs(step_us) > STEP_ABOVE_US;
    if (steps) {
        self->offset_us = offset_us;
        self->slewed_us = boot_us;
    }
    self->source = source;
    self->target_us = offset_us;
    self->heard_us = boot_us;
    return known && steps ? step_us : 0;
}

void timekeeper_slew(timekeeper *self, int64_t boot_us)
{
    int64_t most_us = CLAMP(boot_us - self->slewed_us, 0, 10 * SECOND_US) / SLEW_DIVISOR;
    self->offset_us += CLAMP(self->target_us - self->offset_us, -most_us, most_us);
    self->slewed_us = boot_us;
}

bool timekeeper_needs_server(const timekeeper *self, int64_t boot_us)
{
    return self->source < TIME_SERVER || boot_us - self->heard_us >= REFRESH_US;
}

const char *time_source_name(time_source source)
{
    static const char *const NAMES[] = {"none", "gnss", "server", "system"};
    return NAMES[source];
}
