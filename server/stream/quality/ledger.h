/* The changes to roll-ups that one transaction makes. Many vehicles share a roll-up, so their
 * changes are summed here, and each roll-up is written once. Failures stick to the store.
 */
#pragma once

#include "server/store/quality.h"
#include "server/stream/quality/rollup.h"

typedef struct {
    rollup_name name;
    rollup change;
    buffer stored; /* once `has_stored` */
    bool has_stored;
} ledger_entry;

/* Starts with `store` alone. */
typedef struct {
    history *store;
    int64_t received_us; /* of what is being added */
    ARRAY(ledger_entry) entries;
} ledger;

/* Drops what was not flushed. It may be used again. */
void ledger_clear(ledger *self);

/* The change to a cohort's counts in a minute, or to its sketches in the hour of that minute. Valid
 * until the next call. Longer spans follow by themselves. */
rollup *ledger_change(ledger *self, uint64_t cohort, span_minutes span, int32_t minute);

/* A cohort's window, changes included. */
quality_counts ledger_window(ledger *self, uint64_t cohort, int32_t minute, uint64_t key);

/* Writes the changes. Others that change roll-ups then wait until the transaction ends. */
void ledger_flush(ledger *self);
/* The same as a transaction's last step, when only those that share a cohort have to wait. */
void ledger_finish(ledger *self);
