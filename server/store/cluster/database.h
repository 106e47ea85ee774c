/* What only a cluster stores: the journal, the feed, leases and news. PostgreSQL alone runs it.
 *
 * The calls in this folder follow common/sql/sql.h: the first failure sticks until it is checked.
 * Each is one statement, so a node that freezes between two calls holds no lock.
 */
#pragma once

#include "common/sql/sql.h"

/* From the pool. */
sql *cluster_db_open(const char *url, error *err);
/* Back to the pool. False if a statement has failed. Takes NULL, and then leaves `err` alone. */
bool cluster_db_close(sql *db, error *err);

typedef struct {
    int64_t id; /* random, so that no other cluster's messages or cursors are taken for its own */
    unsigned partitions;
} cluster_identity;

/* Positive; for a cluster or a node. */
int64_t cluster_random_id(void);
/* The first node's proposal stands for good. */
cluster_identity cluster_db_identify(sql *db, cluster_identity proposed);

/* Each log has a head, whose row a writer locks until it commits. So positions commit in order. */
typedef enum { HEAD_JOURNAL, HEAD_FEED, HEAD_NOTES, HEAD_NEWS, HEAD_COUNT } head_name;

typedef struct {
    int64_t position; /* the last that is committed */
    int64_t trimmed;  /* all up to here is gone */
} log_head;

void cluster_db_read_heads(sql *db, log_head heads[HEAD_COUNT]);
