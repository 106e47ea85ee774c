/* What an ENTRY_PRIVACY asks of a vehicle's pipeline. It goes through the journal, so it outlives a
 * crash, and whatever then waits for the stream waits for it too. */
#pragma once

#include "server/journal/journal.h"

/* On disk: never renumbered. */
typedef enum {
    PRIVACY_SHOW = 1, /* off-duty positions */
    PRIVACY_WITHHOLD = 2,
    PRIVACY_ERASE = 3, /* all that was recorded in the period */
} privacy_action;

typedef struct {
    uint32_t vehicle;
    privacy_action action;
    int64_t from_us, to_us; /* `to_us` is not included */
} privacy_order;

/* Returns once they are synced. */
bool privacy_orders_send(journal *log, const privacy_order *orders, size_t count, error *err);
bool privacy_order_read(const journal_entry *entry, privacy_order *order);
