#include "agent/uplink/budget.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>
#include <time.h>

#define SAMPLES_SHARE 0.95
/* Rates first fall when a tenth more is used than the calendar allows. */
#define FIRST_HALVING 0.9
#define HALVING_STEP 0.08
enum { MAX_HALVINGS = 10, HALVINGS_TO_HOLD_BACKLOG = 2 };
/* What may still be under way when sending stops. */
enum { LAST_BYTES = 4000 };

/* The reset in the month that is `months` after that of `utc_us`. */
static int64_t reset_us(int64_t utc_us, int months, int reset_day)
{
    struct tm date;
    gmtime_r(&(time_t){(time_t)(utc_us / SECOND_US)}, &date);
    struct tm last = {.tm_year = date.tm_year, .tm_mon = date.tm_mon + months + 1};
    int64_t last_day_us = timegm(&last) * SECOND_US;
    return last_day_us - MAX(last.tm_mday - reset_day, 0) * DAY_US;
}

void budget_set_time(budget *self, int reset_day, int64_t utc_us)
{
    int months = reset_us(utc_us, 0, reset_day) <= utc_us ? 0 : -1;
    int64_t start_us = reset_us(utc_us, months, reset_day);
    int64_t end_us = reset_us(utc_us, months + 1, reset_day);
    if (self->utc_us && self->utc_us < start_us)
        self->used = 0;
    self->utc_us = utc_us;
    self->month_left = (double)(end_us - utc_us) / (double)(end_us - start_us);
}

static unsigned halvings_at(double ratio)
{
    return (unsigned)CLAMP(ceil((FIRST_HALVING - ratio) / HALVING_STEP), 0, MAX_HALVINGS);
}

budget_verdict budget_judge(budget *self, int64_t monthly_bytes)
{
    if (!monthly_bytes) {
        self->halvings = 0;
        return (budget_verdict){.slowdown = 1};
    }
    double bytes_left = 1 - (double)self->used / (SAMPLES_SHARE * (double)monthly_bytes);
    double ratio = bytes_left / (self->utc_us ? MAX(self->month_left, 0.02) : 1);
    /* It goes back up only half a step late, since each change costs a new catalog. */
    self->halvings =
        CLAMP(self->halvings, halvings_at(ratio), halvings_at(ratio - HALVING_STEP / 2));
    return (budget_verdict){
        .slowdown = 1u << self->halvings,
        .hold_backlog = self->halvings >= HALVINGS_TO_HOLD_BACKLOG,
        .hold_live = bytes_left <= 0,
        .exhausted = self->used + LAST_BYTES >= (uint64_t)monthly_bytes,
    };
}
