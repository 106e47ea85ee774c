#include "common/base/clock.h"

#include <time.h>

static int64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_US + now.tv_nsec / 1000;
}

int64_t clock_boot_us(void)
{
    return read_us(CLOCK_BOOTTIME);
}

int64_t clock_utc_us(void)
{
    return read_us(CLOCK_REALTIME);
}

moment clock_now(void)
{
    return (moment){clock_boot_us(), clock_utc_us()};
}

void clock_sleep_us(int64_t duration_us)
{
    if (duration_us <= 0)
        return;
    struct timespec wait = {(time_t)(duration_us / SECOND_US),
                            (long)(duration_us % SECOND_US) * 1000};
    nanosleep(&wait, NULL);
}
