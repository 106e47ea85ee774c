/* The queries that apply to one vehicle, and which of them it is asked to run itself. Vehicles with
 * the same queries share one. It never changes.
 */
#pragma once

#include "common/base/hash.h"
#include "common/query/query.h"

enum { KEPT_ON_SERVER = -1, NO_ROOM_ON_BOARD = -2 };

typedef struct {
    const query *query;
    bool stays_on_server;
} roster_entry;

typedef struct {
    query_group group;
    int *places;       /* for each of the group, its index in the item, or one of the above */
    buffer item;       /* a QuerySet, packed for the uplink; empty if it would have no query */
    content_hash hash; /* of the item; then zeroed */
} roster;

/* Borrows the queries. Where the vehicle has no room for all, the first ones go on board. */
roster roster_make(const roster_entry *entries, size_t count);
void roster_free(roster *self);
