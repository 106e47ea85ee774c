/* Holds a cohort's last two windows against its model's history, in all versions, and keeps one
 * alert for each signal and version until a day has passed without the fault. All that it knows is
 * in the store, so it goes on after a crash, and works on late data too.
 */
#pragma once

#include "server/stream/quality/posting.h"

typedef struct known_history known_history;

/* Starts with `ledger` alone. The rest only spares reads. */
typedef struct {
    ledger *ledger;
    label_list signals, cohorts;
    ARRAY(known_history) histories;
} alert_watch;

/* It may be used again. */
void alert_watch_clear(alert_watch *self);

/* True where it has stored a new alert. That one's text is valid until the next call. */
bool alert_watch_check(alert_watch *self, const suspect *window, quality_alert *alert);
