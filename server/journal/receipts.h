/* Appends what came with an idempotency key, once. A key's receipt commits with its entries. */
#pragma once

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "server/journal/journal.h"

#define RECEIPT_LIFE_US (7 * DAY_US)

typedef enum {
    DELIVERY_NEW,
    DELIVERY_REPEATED, /* the key has come before, with the same content */
    DELIVERY_CONFLICT, /* or with other content */
} delivery_outcome;

typedef struct {
    uint32_t vehicle;
    bool has_key; /* without one it is always new */
    content_hash key, content;
    size_t entry_count;
    delivery_outcome outcome; /* the result */
} delivery;

/* `entries` are those of each delivery in turn. Commits the new ones as one group, unless one has a
 * conflict: then none. Returns once that is synced. From any thread. */
bool journal_deliver(journal *self, delivery *deliveries, size_t count,
                     const journal_entry *entries, int64_t now_us, error *err);
