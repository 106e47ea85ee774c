#include "server/cluster/duty.h"

#include "common/base/log.h"
#include "server/cluster/balance.h"
#include "server/cluster/journal/journal.h"
#include "server/sink/office.h"

#include <string.h>

#define TURN_US (200 * MILLISECOND_US)
#define TRIM_EVERY_US (2 * SECOND_US)

struct duty {
    cluster *node;
    ticker *keeper;
    int64_t generation; /* NO_LEASE unless it is on duty */
    int64_t trimmed_us;
};

static void lay_down(duty *self)
{
    self->generation = NO_LEASE;
    self->node->is_on_duty = false;
    sink_office_shut(self->node->parts->sinks);
}

/* A worker whose lease has run out keeps its partitions until it is removed. */
static void balance(const duty *self, sql *db, const cluster_map *map)
{
    ARRAY(int64_t) workers = {0};
    for (size_t i = 0; i < map->nodes.count; i++)
        if (map->nodes.items[i].roles & NODE_WORKER)
            array_push(&workers, map->nodes.items[i].id);
    unsigned partitions = workers.count > 0 ? self->node->links.settings.partitions : 0;
    lease_row wanted[LEASE_COUNT];
    memcpy(wanted, map->leases, sizeof wanted);
    if (partitions > 0)
        balance_partitions(wanted, partitions, workers.items, workers.count);
    for (unsigned i = 0; i < partitions; i++)
        if (wanted[i].heir != map->leases[i].heir)
            leases_set_heir(db, i, wanted[i].heir);
    free(workers.items);
}

static void keep_lease(duty *self, sql *db, const cluster_map *map)
{
    const lease_row *lease = &map->leases[DUTY_LEASE];
    int64_t own = self->node->links.node;
    if (self->generation != NO_LEASE && lease->generation > self->generation)
        lay_down(self);
    if (self->generation == NO_LEASE && (!lease->holder || lease->holder == own) &&
        (self->generation = leases_claim(db, DUTY_LEASE, lease->generation, own)) != NO_LEASE)
        log_info("this node is on duty: it shares out the partitions, and runs the sinks");
    if (self->generation != NO_LEASE)
        balance(self, db, map);
}

/* The feed is trimmed only once the sinks have said what they hold. */
static bool serve(duty *self, error *err)
{
    cluster *node = self->node;
    if (!node->is_on_duty)
        node->is_on_duty = sink_office_open(node->parts->sinks, err);
    if (clock_boot_us() - self->trimmed_us < TRIM_EVERY_US)
        return node->is_on_duty;
    self->trimmed_us = clock_boot_us();
    return shared_journal_trim(&node->links, err) && node->is_on_duty;
}

static bool take_turn(void *context, error *err)
{
    duty *self = context;
    if (self->generation != NO_LEASE && !members_refresh(self->node->members, err))
        return false; /* it plans only from a map that has its own last changes */
    sql *db = cluster_db_open(self->node->links.url, err);
    cluster_map map = members_map(self->node->members);
    if (db)
        keep_lease(self, db, &map);
    free(map.nodes.items);
    return cluster_db_close(db, err) && (self->generation == NO_LEASE || serve(self, err));
}

duty *duty_start(cluster *node)
{
    duty *self = memory_copy(&(duty){node}, sizeof *self);
    self->keeper = ticker_start("duty", TURN_US, take_turn, self);
    return self;
}

void duty_stop(duty *self)
{
    if (!self)
        return;
    ticker_stop(self->keeper);
    lay_down(self);
    free(self);
}
