/* A catalog: the signals that a chain's samples index, as an item. */
#pragma once

#include "common/base/hash.h"
#include "common/signal/signal.h"

typedef ARRAY(uint64_t) tag_list;

typedef struct {
    signal_list signals;
    tag_list queries; /* that the vehicle itself ran on the samples */
    buffer item;
    content_hash hash;
} catalog;

/* Takes the signals, also on failure. The same signals always give the same hash. */
catalog *catalog_new(signal_list *signals, error *err);
/* The same, with a copy of the tags. */
catalog *catalog_with_queries(signal_list *signals, const tag_list *queries, error *err);
/* Checks every field: the item comes from a vehicle. Text that is not UTF-8 is refused. */
catalog *catalog_from_item(bytes item, error *err);
void catalog_free(catalog *self);

bool catalog_lists_query(const catalog *self, uint64_t tag);
