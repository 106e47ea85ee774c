#include "server/sink/notify/rule.h"

#include "common/signal/calendar.h"

enum { MAX_DAYS = 366 };

static bool read_duration(const sink_settings *settings, const char *member, int64_t *duration_us,
                          error *err)
{
    const json_t *given = json_object_get(settings->json, member);
    double microseconds = json_number_value(given) * SECOND_US;
    if (microseconds < 0 || microseconds > MAX_DAYS * DAY_US)
        return error_set(err, "%s: expected seconds, from 0 to %d days", member, MAX_DAYS);
    *duration_us = given ? (int64_t)microseconds : *duration_us;
    return true;
}

static bool read_time_of_day(const char *text, int64_t *time_us, error *err)
{
    calendar_time time = {0};
    const char *at = text;
    bool ok = scan_time_of_day(&at, &time) && !*at && time.hour < 24 && time.minute < 60;
    *time_us = time.hour * HOUR_US + time.minute * MINUTE_US;
    return ok ||
           error_set(err, "at: expected a time of day from 00:00 to 23:59, got \"%.50s\"", text);
}

static bool read_report(notification_rule *self, const sink_settings *settings, error *err)
{
    enum { QUALITY = PERIOD_MONTH + 1 };
    static const char *const REPORTS[] = {"day", "week", "month", [QUALITY] = "quality", NULL};
    const char *name = settings_text(settings, "report", NULL);
    int which = PERIOD_DAY, by = BY_VEHICLE;
    if (name && !parse_choice(name, REPORTS, &which, err))
        return error_prefix(err, "report");
    if (!parse_choice(settings_text(settings, "by", "vehicle"), SUBJECT_NAMES, &by, err))
        return error_prefix(err, "by");
    if (which == QUALITY && json_array_size(settings->vehicles) + settings->groups.count > 0)
        return error_set(err, "report: quality covers the whole fleet, so its rule takes no "
                              "vehicles or groups");
    self->report = !name ? NO_REPORT : which == QUALITY ? QUALITY_REPORT : FLEET_REPORT;
    self->by = (report_subject)by;
    self->schedule = (schedule){self->zone, which == QUALITY ? PERIOD_DAY : (period_kind)which};
    return read_time_of_day(settings_text(settings, "at", "07:00"), &self->schedule.at_us, err);
}

bool rule_read(notification_rule *self, const sink_settings *settings, error *err)
{
    *self = (notification_rule){.repeat_us = 10 * MINUTE_US, .late_us = 5 * MINUTE_US};
    self->zone = time_zone_open(settings_text(settings, "zone", "UTC"), err);
    return (self->zone || error_prefix(err, "zone")) &&
           read_duration(settings, "repeat_s", &self->repeat_us, err) &&
           read_duration(settings, "late_s", &self->late_us, err) &&
           read_duration(settings, "overdue_s", &self->overdue_us, err) &&
           read_report(self, settings, err) &&
           (settings->types.count > 0 || self->overdue_us > 0 || self->report != NO_REPORT ||
            error_set(err, "the rule would send nothing: give it types of events (* for all), "
                           "a time until vehicles are overdue, or a report"));
}

void rule_free(notification_rule *self)
{
    time_zone_close(self->zone);
}
