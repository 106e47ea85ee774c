/* Dates and times of day, as logs and people give them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int year, month, day; /* 2024, 1 to 12, 1 to 31 */
    int hour, minute, second;
    int microsecond;
} calendar_time;

/* Each fails where there is no such day or time. A leap second runs into the next minute. */
bool calendar_utc(const calendar_time *date, int64_t *time_us);
/* In the zone that TZ or the system names. */
bool calendar_local(const calendar_time *date, int64_t *time_us);

/* The way back from calendar_utc. */
calendar_time calendar_of(int64_t time_us);

/* Take "2024-02-29" (or with slashes) and "13:05" or "13:05:59.75" off the front of a string. */
bool scan_calendar_date(const char **at, calendar_time *date);
bool scan_time_of_day(const char **at, calendar_time *date);
