/* A notification rule at work. It is a sink whose messages are for people, so mail and chat share
 * all but their `post`. What waits to be sent is in the rule's state, and so outlives a crash.
 */
#pragma once

#include "server/sink/notify/notice.h"
#include "server/sink/target.h"

/* For a target's `check`. */
bool notifier_check(const sink_settings *settings, error *err);

void *notifier_open(target_context *context, error *err);
bool notifier_take(void *context, const sink_message *messages, size_t count, error *err);
bool notifier_tend(void *context, error *err);
void notifier_close(void *context);

#define NOTIFIER_CALLS                                                                             \
    .open = notifier_open, .send = notifier_take, .tend = notifier_tend, .close = notifier_close

/* Sends a test, or the latest report, on the caller's thread. The error holds no secret. */
bool notifier_test(const services *parts, const sink_settings *settings, error *err);
