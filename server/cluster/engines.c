#include "server/cluster/engines.h"

#include "common/base/log.h"
#include "server/store/cluster/groups.h"
#include "server/store/history.h"

#include <inttypes.h>
#include <stdio.h>

/* History that was moved in, or restored, has checkpoints whose positions must not come again. */
static bool identify(engines *self, error *err)
{
    history *store = history_open(self->url, err);
    if (!store)
        return false;
    int64_t highest = MAX(history_highest_position(store), history_covered(store, ALL_PARTITIONS));
    bool is_read = history_check(store, err);
    history_close(store);
    sql *db = is_read ? cluster_db_open(self->url, err) : NULL;
    if (!db)
        return false;
    groups_skip_to(db, highest);
    cluster_identity found =
        cluster_db_identify(db, (cluster_identity){cluster_random_id(), self->settings.partitions});
    if (!cluster_db_close(db, err))
        return false;
    if (found.partitions != self->settings.partitions)
        log_warning("the cluster was made with %u partitions, and keeps them", found.partitions);
    self->cluster_id = found.id;
    self->settings.partitions = found.partitions;
    return true;
}

bool engines_open(engines *self, const cluster_settings *settings, error *err)
{
    *self = (engines){*settings, self->settings.postgresql, .node = cluster_random_id()};
    char session[64];
    snprintf(session, sizeof session, NODE_SESSION_PREFIX "%" PRIx64, (uint64_t)self->node);
    setenv("PGAPPNAME", session, true);
    /* NATS first, so that a start that fails leaves the database empty for a move. */
    if (!(self->bus = bus_connect(&settings->bus, settings->name, err)) || !identify(self, err) ||
        !(self->heads = heads_start(self->url, err)))
        return false;
    self->stream = jetstream_open(self->bus, self->cluster_id, settings->bus.replicas);
    self->calls = calls_open(self->bus, self->cluster_id, self->node);
    return true;
}

void engines_close(engines *self)
{
    calls_close(self->calls);
    jetstream_close(self->stream);
    bus_close(self->bus);
    heads_stop(self->heads);
}
