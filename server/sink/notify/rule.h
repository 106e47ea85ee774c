/* What a notification rule has beyond a sink's settings. */
#pragma once

#include "server/sink/settings.h"

typedef struct {
    int64_t repeat_us, late_us;
    int64_t overdue_us; /* 0 for none */
} notification_rule;

bool rule_read(notification_rule *self, const sink_settings *settings, error *err);
