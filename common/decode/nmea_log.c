#include "common/decode/nmea_log.h"

#include "common/gnss/nmea.h"
#include "common/signal/scan.h"

#include <stdio.h>
#include <stdlib.h>

/* Gives the sentence's text; NULL at the end. Loggers may put their own time before it. */
static const char *next_report(nmea_log *self, nmea_report *report)
{
    for (const char *line; (line = log_input_line(self->input));) {
        scan_blanks(&line);
        if (!*line || strchr("#{!", *line)) /* a comment, gpsd's JSON, or AIS */
            continue;
        const char *start = strrchr(line, '$');
        error cause;
        nmea_result result = nmea_parse(start ? start : line, report, &cause);
        self->sentence_count += result != NMEA_BROKEN;
        if (result == NMEA_READ)
            return start;
        if (result == NMEA_BROKEN)
            log_input_report(self->input, cause.text);
    }
    return NULL;
}

/* A receiver without a fix may give any time and date, so those count for less. */
static void advance(nmea_log *self, const nmea_report *report)
{
    if (!report->has_time)
        return;
    bool is_fix = report->fix == NMEA_FIX_VALID;
    int64_t time_us = self->has_time ? nmea_time_near(report->time_of_day_us, self->time_us)
                                     : report->time_of_day_us;
    if (report->has_date && (is_fix || (report->fix == NMEA_FIX_UNSTATED && !self->has_fix_date))) {
        time_us = report->midnight_us + report->time_of_day_us;
        self->has_fix_date |= is_fix;
    } else if (!is_fix && (!self->has_time || llabs(time_us - self->time_us) > HOUR_US)) {
        return;
    }
    self->time_us = time_us;
    self->has_time = true;
}

nmea_log nmea_log_start(log_input *input, int64_t near_us)
{
    nmea_log ahead = {input};
    nmea_report report;
    log_input_mark(input);
    while (!ahead.has_fix_date && next_report(&ahead, &report))
        advance(&ahead, &report);
    log_input_rewind(input);
    if (ahead.has_time && ahead.time_us > 2 * DAY_US)
        return (nmea_log){input, true, ahead.has_fix_date, ahead.time_us};
    return (nmea_log){input, time_is_date(near_us), false, near_us};
}

bool nmea_log_next(nmea_log *self, gnss_sentence *sentence)
{
    nmea_report report;
    for (const char *text; (text = next_report(self, &report));) {
        advance(self, &report);
        if (!self->has_time)
            continue;
        sentence->time_us = self->time_us;
        snprintf(sentence->text, sizeof sentence->text, "%s", text);
        return true;
    }
    return false;
}
