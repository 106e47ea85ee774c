/* What a notification rule has beyond a sink's settings. */
#pragma once

#include "server/report/report.h"
#include "server/sink/notify/schedule.h"
#include "server/sink/settings.h"

typedef enum { NO_REPORT, FLEET_REPORT, QUALITY_REPORT } report_kind;

typedef struct {
    int64_t repeat_us, late_us;
    int64_t overdue_us; /* 0 for none */
    time_zone *zone;

    report_kind report;
    report_subject by;
    schedule schedule;
} notification_rule;

/* Free it after a failure too. */
bool rule_read(notification_rule *self, const sink_settings *settings, error *err);
void rule_free(notification_rule *self);
