/* A rule's report as a message. Safe from any thread. */
#pragma once

#include "server/sink/notify/notice.h"
#include "server/sink/notify/rule.h"
#include "server/sink/target.h"

/* Appends. Fails only where a later try may work; else the message says what is wrong. */
bool report_notice_write(const target_context *context, const notification_rule *rule,
                         report_span span, notice *message, error *err);
