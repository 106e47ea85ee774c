#include "tools/caravan/import/cell_time.h"

#include "common/base/memory.h"
#include "common/signal/scan.h"

#include <ctype.h>

typedef struct {
    const char *at;
    cell_time time;
    int numbers[3], widths[3], count; /* of the date */
    int named_month;
    bool has_dots;
} reader;

/* From 1; the name or its first three or more letters. */
static int find_name(const char *word, size_t length, const char *const *names, int count)
{
    for (int i = 0; i < count && length >= 3; i++)
        if (strncasecmp(word, names[i], length) == 0)
            return i + 1;
    return 0;
}

static bool scan_offset(reader *self)
{
    bool is_west = *self->at++ == '-';
    int hours, minutes = 0;
    if (!scan_digits(&self->at, 2, &hours))
        return false;
    if ((scan_char(&self->at, ':') || is_digit(*self->at)) &&
        scan_digits(&self->at, 2, &minutes) != 2)
        return false;
    self->time.zone_us = (hours * HOUR_US + minutes * MINUTE_US) * (is_west ? -1 : 1);
    self->time.has_zone = true;
    return hours <= 14 && minutes < 60;
}

static bool take_half_day(cell_time *time, bool is_afternoon)
{
    if (!time->has_clock || time->clock_us >= 13 * HOUR_US)
        return false;
    time->clock_us = time->clock_us % (12 * HOUR_US) + (is_afternoon ? 12 * HOUR_US : 0);
    return true;
}

static bool scan_word(reader *self)
{
    static const char *const MONTHS[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const DAYS[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    size_t length = 0;
    while (isalpha((unsigned char)self->at[length]))
        length++;
    int month = find_name(self->at, length, MONTHS, COUNT_OF(MONTHS));
    if (month || find_name(self->at, length, DAYS, COUNT_OF(DAYS))) {
        self->named_month = month ? month : self->named_month;
        self->at += length;
        return true;
    }
    const char **at = &self->at;
    if (scan_text(at, "am") || scan_text(at, "a.m."))
        return take_half_day(&self->time, false);
    if (scan_text(at, "pm") || scan_text(at, "p.m."))
        return take_half_day(&self->time, true);
    if (scan_text(at, "utc") || scan_text(at, "gmt") || scan_text(at, "z"))
        return self->time.has_zone = true;
    return self->count > 0 && (scan_text(at, "th") || scan_text(at, "st") || scan_text(at, "nd") ||
                               scan_text(at, "rd") || scan_text(at, "at") || scan_text(at, "t"));
}

static bool set_clock(reader *self, int hours, int minutes, int seconds)
{
    int64_t fraction_us = 0;
    if ((*self->at == '.' || *self->at == ',') && is_digit(self->at[1])) {
        self->at++;
        for (int64_t weight_us = SECOND_US / 10; is_digit(*self->at); weight_us /= 10)
            fraction_us += (*self->at++ - '0') * weight_us;
    }
    self->time.clock_us = hours * HOUR_US + minutes * MINUTE_US + seconds * SECOND_US + fraction_us;
    self->time.has_clock = true;
    return minutes < 60 && seconds <= 60;
}

static bool scan_clock(reader *self, int hours)
{
    int minutes, seconds = 0;
    if (self->time.has_clock || scan_digits(&self->at, 2, &minutes) != 2)
        return false;
    if (scan_char(&self->at, ':'))
        return scan_digits(&self->at, 2, &seconds) == 2 && set_clock(self, hours, minutes, seconds);
    /* "39:25.4" is a spreadsheet's minutes and seconds, without the date and the hour. */
    return *self->at != '.' && set_clock(self, hours, minutes, 0);
}

static bool scan_number(reader *self)
{
    int number, width = scan_digits(&self->at, 8, &number);
    if (scan_char(&self->at, ':'))
        return scan_clock(self, number);
    if (width == 8 && self->count == 0) {
        *self = (reader){
            self->at, self->time, {number / 10000, number / 100 % 100, number % 100}, {4, 2, 2}, 3};
        return true;
    }
    if (self->count == 3)
        return width == 6 && !self->time.has_clock &&
               set_clock(self, number / 10000, number / 100 % 100, number % 100);
    self->numbers[self->count] = number;
    self->widths[self->count++] = width;
    self->has_dots |= self->count == 1 && *self->at == '.';
    return width <= 2 || width == 4;
}

static bool arrange_date(reader *self)
{
    cell_time *time = &self->time;
    if (self->count != (self->named_month ? 2 : 3))
        return false;
    int last = self->count - 1, year_at = self->widths[0] == 4 ? 0 : last;
    time->year = self->numbers[year_at];
    if (self->widths[year_at] == 2)
        time->year += time->year < 70 ? 2000 : 1900;
    time->day = self->numbers[year_at ? 0 : last];
    time->month = self->named_month ? self->named_month : self->numbers[1];
    time->is_order_open = year_at && !self->named_month && !self->has_dots;
    time->has_date = true;
    return time->year >= 1900 && time->year < 3000;
}

bool cell_read_time(const char *text, cell_time *time)
{
    reader self = {text + (*text == '\'')};
    for (bool is_read = true; *self.at;) {
        if (is_digit(*self.at))
            is_read = scan_number(&self);
        else if (isalpha((unsigned char)*self.at))
            is_read = scan_word(&self);
        else if (self.time.has_clock && (*self.at == '+' || *self.at == '-'))
            is_read = scan_offset(&self);
        else if (!scan_text(&self.at, "\u202f") && !scan_text(&self.at, "\u00a0"))
            is_read = strchr(" -/.,_", *self.at++) != NULL;
        if (!is_read)
            return false;
    }
    bool is_whole = self.count || self.named_month ? arrange_date(&self) : self.time.has_clock;
    *time = self.time;
    return is_whole;
}

bool cell_time_resolve(const cell_time *self, date_order order, int64_t *time_us)
{
    *time_us = self->clock_us;
    if (!self->has_date)
        return true;
    bool swaps = self->is_order_open && order == DATES_MONTH_FIRST;
    calendar_time date = calendar_of(self->clock_us);
    date.year = self->year;
    date.month = swaps ? self->day : self->month;
    date.day = swaps ? self->month : self->day;
    if (self->clock_us > DAY_US ||
        !(self->has_zone ? calendar_utc : calendar_local)(&date, time_us))
        return false;
    *time_us += time_floor(self->clock_us, DAY_US) - self->zone_us; /* 24:00 ends the day */
    return true;
}

cell_time cell_time_next_day(cell_time time, date_order order)
{
    cell_time midnight = time;
    midnight.has_zone = true;
    midnight.clock_us = midnight.zone_us = 0;
    int64_t midnight_us;
    if (!cell_time_resolve(&midnight, order, &midnight_us))
        return time;
    calendar_time next = calendar_of(midnight_us + DAY_US);
    time.year = next.year;
    time.month = next.month;
    time.day = next.day;
    time.is_order_open = false;
    return time;
}

void date_evidence_add(date_evidence *self, const cell_time *time)
{
    if (!time->is_order_open)
        return;
    cell_time now = *time, before = self->previous;
    now.has_zone = true; /* which spares the look-up of a zone that changes nothing here */
    self->previous = now;
    self->matters |= now.day != now.month;
    if (before.has_date && now.day == before.day && now.month == before.month)
        return;
    for (date_order order = DATES_DAY_FIRST; order <= DATES_MONTH_FIRST; order++) {
        int64_t now_us, before_us;
        if (!cell_time_resolve(&now, order, &now_us))
            self->rules_out[order] = true;
        else if (before.has_date && cell_time_resolve(&before, order, &before_us))
            self->runs_on[order] |= llabs(now_us - before_us) <= HOUR_US;
    }
}

date_order date_evidence_verdict(const date_evidence *self)
{
    if (!self->matters)
        return DATES_DAY_FIRST;
    if (self->rules_out[DATES_DAY_FIRST] != self->rules_out[DATES_MONTH_FIRST])
        return self->rules_out[DATES_DAY_FIRST] ? DATES_MONTH_FIRST : DATES_DAY_FIRST;
    if (self->runs_on[DATES_DAY_FIRST] != self->runs_on[DATES_MONTH_FIRST])
        return self->runs_on[DATES_DAY_FIRST] ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    return DATES_UNKNOWN;
}
