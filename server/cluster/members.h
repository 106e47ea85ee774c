/* Keeps this node among the living, and knows the others and their leases. A thread that does
 * nothing else renews and reads four times a second, and removes nodes that have expired. Safe from
 * any thread.
 *
 * A node that finds itself removed first drops all its partitions unsaved, and then joins again in
 * a new life. It has a connection of its own, so that no load on the pool can cost it its leases.
 */
#pragma once

#include "server/cluster/engines.h"

typedef struct members members;

/* Borrows `links`. Other nodes see this one only after members_join. */
members *members_open(engines *links, error *err);
/* `drop_partitions` is called on its thread. */
bool members_join(members *self, void (*drop_partitions)(void *context), void *context, error *err);
/* So that its leases are free at once. */
void members_leave(members *self);
/* Takes NULL. */
void members_close(members *self);

/* What the next renewal tells the others. */
void members_tell_lag(members *self, int64_t lag_us);
void members_tell_deferral(members *self, bool is_wanted);
/* The news that it has followed; that is told at once. */
void members_tell_followed(members *self, int64_t position);
/* Over all nodes. Neither waits. */
int64_t members_longest_lag_us(members *self);
bool members_want_deferral(members *self);

typedef struct {
    node_list nodes;
    lease_row leases[LEASE_COUNT];
    int64_t read_us; /* by clock_boot_us */
} cluster_map;

/* As last read; free its nodes' items. */
cluster_map members_map(members *self);
/* 0 for none. */
int64_t members_holder(members *self, unsigned lease);
/* Reads the map now. */
bool members_refresh(members *self, error *err);

/* Asks the lease's holder, and for that long whoever follows one that does not answer. */
call_result members_ask_holder(members *self, unsigned lease, int64_t patience_us, call_topic topic,
                               bytes request, buffer *answer, error *err);

/* Asks each node that has one of the roles, and hands over the answers that come. */
void members_ask_all(members *self, unsigned roles, call_topic topic, bytes request,
                     void (*take)(void *context, bytes answer), void *context);
