#include "server/sink/notify/rule.h"

#include "common/base/clock.h"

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

bool rule_read(notification_rule *self, const sink_settings *settings, error *err)
{
    *self = (notification_rule){.repeat_us = 10 * MINUTE_US, .late_us = 5 * MINUTE_US};
    return read_duration(settings, "repeat_s", &self->repeat_us, err) &&
           read_duration(settings, "late_s", &self->late_us, err) &&
           read_duration(settings, "overdue_s", &self->overdue_us, err) &&
           (settings->types.count > 0 || self->overdue_us > 0 ||
            error_set(err, "the rule would send nothing: give it types of events (* for all), "
                           "a time until vehicles are overdue, or a report"));
}
