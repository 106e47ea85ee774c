/* A node, as the cluster's own files see it. */
#pragma once

#include "server/cluster/cluster.h"
#include "server/cluster/journal/publisher.h"
#include "server/cluster/members.h"
#include "server/stream/peers.h"
#include "server/ticker.h"

/* How long a request waits for the worker that takes over from a dead one, beyond its lease. */
#define TAKEOVER_US (10 * SECOND_US)

struct cluster {
    const services *parts;
    engines links;
    members *members;
    stream_peers peers;
    struct newswire *news;
    struct tenancy *tenancy; /* of a worker, like the next */
    struct duty *duty;
    struct mirror *mirror;
    ticker *reporter;

    bus_counters counters;
    _Atomic bool is_on_duty;
    _Atomic int64_t order_news;
    _Atomic int64_t intake_bytes_per_s;
    _Atomic int64_t statusless_until_us;
    _Atomic int64_t node_lost_us; /* by clock_boot_us; 0 for never */
    size_t posted_catalogs;       /* the reporter's own */
};

static inline int64_t cluster_patience_us(const cluster *self)
{
    return self->links.settings.lease_us + TAKEOVER_US;
}
