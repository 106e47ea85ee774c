#include "server/cluster/tenancy.h"

#include "common/base/log.h"

#include <math.h>
#include <pthread.h>

#define TURN_US (100 * MILLISECOND_US)
#define MEASURE_US (5 * SECOND_US)
/* Of the last measurement in the load, so that a vehicle's backlog moves no partition. */
#define LOAD_WEIGHT 0.25

typedef struct {
    int64_t generation; /* NO_LEASE unless it runs here */
    bool is_measured;   /* its first seconds are a replay, and say nothing of its load */
    uint64_t records;
    int64_t measured_us;
} tenant;

struct tenancy {
    cluster *node;
    crew *crew;
    ticker *keeper;
    pthread_mutex_t lock; /* held through a turn */
    tenant tenants[PARTITION_COUNT];
};

static void end(tenancy *self, unsigned partition, bool saves)
{
    crew_stop(self->crew, partition, saves);
    self->tenants[partition].generation = NO_LEASE;
}

static void lose(tenancy *self, unsigned partition)
{
    if (self->tenants[partition].generation != NO_LEASE)
        log_warning("partition %u has gone to another worker, as this one was away", partition);
    end(self, partition, false);
}

static void claim(tenancy *self, sql *db, unsigned partition, const lease_row *lease)
{
    int64_t generation = leases_claim(db, partition, lease->generation, self->node->links.node);
    error err;
    if (generation != NO_LEASE && crew_start(self->crew, partition, generation, &err))
        self->tenants[partition] = (tenant){generation, .measured_us = clock_boot_us()};
    else if (generation != NO_LEASE)
        log_warning("cannot take on partition %u: %s; trying again", partition, err.text);
}

static void measure(tenancy *self, sql *db, unsigned partition, double load)
{
    tenant *held = &self->tenants[partition];
    int64_t now_us = clock_boot_us();
    if (now_us - held->measured_us < MEASURE_US)
        return;
    uint64_t records = crew_count_records(self->crew, partition);
    double rate =
        (double)(records - held->records) * SECOND_US / (double)(now_us - held->measured_us);
    if (held->is_measured && fabs(rate - load) >= 1)
        leases_set_load(db, partition, load + (rate - load) * LOAD_WEIGHT);
    *held = (tenant){held->generation, true, records, now_us};
}

static void tend(tenancy *self, sql *db, unsigned partition, const lease_row *lease)
{
    int64_t own = self->node->links.node, generation = self->tenants[partition].generation;
    if (generation == NO_LEASE) {
        if (lease->heir == own && (!lease->holder || lease->holder == own))
            claim(self, db, partition, lease);
        else if (lease->holder == own)
            leases_release(db, partition, own);
    } else if (lease->generation > generation) {
        lose(self, partition);
    } else if (lease->generation == generation && lease->heir && lease->heir != own) {
        end(self, partition, true);
        leases_release(db, partition, own);
    } else {
        measure(self, db, partition, lease->load);
    }
}

static bool take_turn(void *context, error *err)
{
    tenancy *self = context;
    sql *db = cluster_db_open(self->node->links.url, err);
    pthread_mutex_lock(&self->lock);
    cluster_map map = members_map(self->node->members);
    for (unsigned i = 0; db && i < self->node->links.settings.partitions; i++)
        tend(self, db, i, &map.leases[i]);
    free(map.nodes.items);
    pthread_mutex_unlock(&self->lock);
    upkeep_set_scope(stream_upkeep(self->node->parts->stream),
                     (upkeep_scope){crew_partitions(self->crew), self->node->is_on_duty});
    return cluster_db_close(db, err);
}

tenancy *tenancy_new(cluster *node)
{
    tenancy *self = memory_copy(&(tenancy){node, stream_crew(node->parts->stream)}, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void tenancy_free(tenancy *self)
{
    if (self)
        pthread_mutex_destroy(&self->lock);
    free(self);
}

void tenancy_start(tenancy *self)
{
    if (self)
        self->keeper = ticker_start("tenancy", TURN_US, take_turn, self);
}

void tenancy_stop(tenancy *self)
{
    if (!self)
        return;
    ticker_stop(self->keeper);
    pthread_mutex_lock(&self->lock);
    for (unsigned i = 0; i < self->node->links.settings.partitions; i++)
        end(self, i, true);
    pthread_mutex_unlock(&self->lock);
}

void tenancy_drop(void *context)
{
    tenancy *self = context;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    for (unsigned i = 0; i < self->node->links.settings.partitions; i++)
        lose(self, i);
    pthread_mutex_unlock(&self->lock);
}
