#include "common/signal/calendar.h"

#include "common/signal/scan.h"

#include <sys/param.h>
#include <time.h>

static bool is_leap_year(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_in_month(int year, int month)
{
    static const int DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return DAYS[month - 1] + (month == 2 && is_leap_year(year));
}

static int64_t days_before_year(int64_t year)
{
    year--;
    return year * 365 + year / 4 - year / 100 + year / 400;
}

/* Not timegm: time_t ends in 2038 on 32-bit systems. */
bool calendar_utc(const calendar_time *date, int64_t *time_us)
{
    if (date->year < 1 || date->year > 4999 || date->month < 1 || date->month > 12 ||
        date->day < 1 || date->day > days_in_month(date->year, date->month) || date->hour < 0 ||
        date->hour > 23 || date->minute < 0 || date->minute > 59 || date->second < 0 ||
        date->second > 60)
        return false;
    int64_t days = days_before_year(date->year) - days_before_year(1970) + date->day - 1;
    for (int month = 1; month < date->month; month++)
        days += days_in_month(date->year, month);
    *time_us = days * DAY_US + date->hour * HOUR_US + date->minute * MINUTE_US +
               date->second * SECOND_US + date->microsecond;
    return true;
}

bool calendar_local(const calendar_time *date, int64_t *time_us)
{
    if (!calendar_utc(date, time_us))
        return false;
    struct tm fields = {.tm_year = date->year - 1900,
                        .tm_mon = date->month - 1,
                        .tm_mday = date->day,
                        .tm_hour = date->hour,
                        .tm_min = date->minute,
                        .tm_isdst = -1};
    time_t minute = mktime(&fields);
    *time_us = ((int64_t)minute + date->second) * SECOND_US + date->microsecond;
    return minute != -1;
}

calendar_time calendar_of(int64_t time_us)
{
    int64_t midnight_us = time_floor(time_us, DAY_US), rest_us = time_us - midnight_us;
    int64_t days = MAX(midnight_us / DAY_US + days_before_year(1970), 0);
    calendar_time date = {.year = (int)(days / 366) + 1,
                          .month = 1,
                          .hour = (int)(rest_us / HOUR_US),
                          .minute = (int)(rest_us % HOUR_US / MINUTE_US),
                          .second = (int)(rest_us % MINUTE_US / SECOND_US),
                          .microsecond = (int)(rest_us % SECOND_US)};
    while (days_before_year(date.year + 1) <= days)
        date.year++;
    for (days -= days_before_year(date.year); days >= days_in_month(date.year, date.month);)
        days -= days_in_month(date.year, date.month++);
    date.day = (int)days + 1;
    return date;
}

static bool scan_date_separator(const char **at)
{
    return scan_char(at, '-') || scan_char(at, '/');
}

bool scan_calendar_date(const char **at, calendar_time *date)
{
    return scan_digits(at, 4, &date->year) == 4 && scan_date_separator(at) &&
           scan_digits(at, 2, &date->month) && scan_date_separator(at) &&
           scan_digits(at, 2, &date->day);
}

bool scan_time_of_day(const char **at, calendar_time *date)
{
    if (!scan_digits(at, 2, &date->hour) || !scan_char(at, ':') ||
        scan_digits(at, 2, &date->minute) != 2)
        return false;
    if (scan_char(at, ':')) {
        if (scan_digits(at, 2, &date->second) != 2)
            return false;
        date->microsecond = scan_millionths(at);
    }
    return true;
}
