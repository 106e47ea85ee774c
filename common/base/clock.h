/* The machine's clocks. Logic never reads them: it is given the time. */
#pragma once

#include <stdint.h>

#define MILLISECOND_US INT64_C(1000)
#define SECOND_US INT64_C(1000000)
#define MINUTE_US (60 * SECOND_US)
#define HOUR_US (60 * MINUTE_US)
#define DAY_US (24 * HOUR_US)

/* Since boot, suspend included. It never steps, so every interval and wait uses it. */
int64_t clock_boot_us(void);
int64_t clock_utc_us(void);
void clock_sleep_us(int64_t duration_us);

typedef struct {
    int64_t steady_us; /* never steps */
    int64_t utc_us;
} moment;

moment clock_now(void);

/* Rounds down to a multiple of `step_us`, also below zero. */
static inline int64_t time_floor(int64_t time_us, int64_t step_us)
{
    int64_t rest = time_us % step_us;
    return time_us - (rest < 0 ? rest + step_us : rest);
}
