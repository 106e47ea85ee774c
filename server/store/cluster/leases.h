/* The nodes that are alive, and who holds what. All times are PostgreSQL's, so no node's clock
 * matters. A lease lasts as long as its holder's row, which the holder keeps renewing.
 */
#pragma once

#include "common/base/memory.h"
#include "server/journal/partition.h"
#include "server/store/cluster/database.h"

enum { NODE_GATEWAY = 1, NODE_WORKER = 2, NODE_NAME_SIZE = 56 };

/* Lease i is of partition i. The one after them is of the duties that only one node may have. */
enum { DUTY_LEASE = PARTITION_COUNT, LEASE_COUNT };

/* Of a node's sessions, so that others can end them. */
#define NODE_SESSION_PREFIX "caravan-"

typedef struct {
    int64_t id; /* positive, and new at each start */
    char name[NODE_NAME_SIZE];
    unsigned roles;
    int64_t lag_us;      /* of a worker's pipelines */
    bool wants_deferral; /* a gateway finds the cluster overloaded */
    int64_t followed;    /* the last news that is in force on it */
    bool has_expired;
} node_row;

typedef ARRAY(node_row) node_list;

/* A node that was removed, and joins again, does so in its next life. */
typedef struct {
    int64_t node, life;
} node_life;

void nodes_join(sql *db, const node_row *node, int64_t life, int64_t lease_us);
/* False if it has been removed. */
bool nodes_renew(sql *db, const node_row *node, int64_t lease_us);
void nodes_remove(sql *db, int64_t id);
/* Replaces what `nodes` holds; by name. */
void nodes_list(sql *db, node_list *nodes);
/* Removes those that have expired, and ends their sessions, whose locks could hold up others.
 * Gives how many. */
int64_t nodes_reap(sql *db);

typedef struct {
    int64_t generation; /* grows with each change of hands */
    int64_t holder;     /* 0 unless that node is alive, like the next */
    int64_t heir;       /* who should hold it */
    double load;        /* records a second */
} lease_row;

void leases_list(sql *db, lease_row leases[LEASE_COUNT]);
/* Takes it if it is still of that generation, and no other live node's, and the taker is alive. It
 * waits for a checkpoint under way, and none of the old holder's commits after it. Gives the new
 * generation, or 0. */
int64_t leases_claim(sql *db, unsigned number, int64_t generation, int64_t node);
void leases_release(sql *db, unsigned number, int64_t node);
void leases_set_heir(sql *db, unsigned number, int64_t node);
void leases_set_load(sql *db, unsigned number, double load);
