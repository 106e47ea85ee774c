/* A catalog: the signals that a chain's samples index, as an item. */
#pragma once

#include "common/base/hash.h"
#include "common/signal/signal.h"

typedef struct {
    signal_list signals;
    buffer item;
    content_hash hash;
} catalog;

/* Takes the signals, also on failure. The same signals always give the same hash. */
catalog *catalog_new(signal_list *signals, error *err);
/* Checks every field: the item comes from a vehicle. Text that is not UTF-8 is refused. */
catalog *catalog_from_item(bytes item, error *err);
void catalog_free(catalog *self);
