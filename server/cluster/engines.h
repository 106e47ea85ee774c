/* What all parts of a node share: its settings, and its ways to PostgreSQL and NATS. */
#pragma once

#include "server/cluster/bus/jetstream.h"
#include "server/cluster/calls/calls.h"
#include "server/cluster/heads.h"

typedef struct {
    cluster_settings settings; /* with the name filled in, and the partitions that are in force */
    const char *url;           /* of PostgreSQL; never print it */
    int64_t cluster_id, node;
    _Atomic int64_t life; /* see members.h */
    heads *heads;
    bus *bus;
    jetstream *stream;
    calls *calls;
} engines;

/* Before any thread starts. Close it after a failure too. */
bool engines_open(engines *self, const cluster_settings *settings, error *err);
void engines_close(engines *self);
