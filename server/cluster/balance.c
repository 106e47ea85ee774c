#include "server/cluster/balance.h"

#include <math.h>

/* An idle partition costs memory, and may wake. In records a second, and of the mean load. */
#define LEAST_WEIGHT 50.0
#define IDLE_SHARE 0.1
/* Of a worker's mean weight. */
#define MARGIN 0.1

typedef struct {
    lease_row *leases;
    unsigned partitions;
    const int64_t *workers;
    size_t worker_count;
    double weights[PARTITION_COUNT], total;
} plan;

typedef struct {
    int64_t worker;
    double weight;
} burden;

/* The busiest with a sign of 1, and the idlest with -1. */
static burden find_extreme(const plan *self, double sign)
{
    burden found = {0};
    for (size_t i = 0; i < self->worker_count; i++) {
        burden next = {self->workers[i]};
        for (unsigned partition = 0; partition < self->partitions; partition++)
            if (self->leases[partition].heir == next.worker)
                next.weight += self->weights[partition];
        found = i == 0 || sign * next.weight > sign * found.weight ? next : found;
    }
    return found;
}

static bool is_worker(const plan *self, int64_t node)
{
    for (size_t i = 0; i < self->worker_count; i++)
        if (self->workers[i] == node)
            return true;
    return false;
}

static bool place_heaviest_orphan(plan *self)
{
    int found = -1;
    for (int i = 0; i < (int)self->partitions; i++)
        if (!is_worker(self, self->leases[i].heir) &&
            (found < 0 || self->weights[i] > self->weights[found]))
            found = i;
    if (found >= 0)
        self->leases[found].heir = find_extreme(self, -1).worker;
    return found >= 0;
}

static bool move_one(plan *self)
{
    burden busiest = find_extreme(self, 1), idlest = find_extreme(self, -1);
    double gap = busiest.weight - idlest.weight;
    double narrowest = gap - MARGIN * self->total / (double)self->worker_count;
    int found = -1;
    for (int i = 0; i < (int)self->partitions; i++) {
        double left = fabs(gap - 2 * self->weights[i]);
        if (self->leases[i].heir == busiest.worker && left < narrowest) {
            narrowest = left;
            found = i;
        }
    }
    if (found >= 0)
        self->leases[found].heir = idlest.worker;
    return found >= 0;
}

void balance_partitions(lease_row *leases, unsigned partitions, const int64_t *workers,
                        size_t worker_count)
{
    plan self = {leases, partitions, workers, worker_count};
    double mean = 0;
    for (unsigned i = 0; i < partitions; i++)
        mean += leases[i].load / partitions;
    for (unsigned i = 0; i < partitions; i++) {
        self.weights[i] = leases[i].load + MAX(LEAST_WEIGHT, IDLE_SHARE * mean);
        self.total += self.weights[i];
    }
    while (place_heaviest_orphan(&self))
        continue;
    while (move_one(&self))
        continue;
}
