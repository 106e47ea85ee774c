/* The cluster's JetStream stream, with a subject for each partition. A thread watches it, and makes
 * it anew wherever it has gone. Safe from any thread.
 *
 * This and follower.h speak JetStream's API themselves, because each of libnats's calls for it
 * blocks for seconds while a server is down.
 */
#pragma once

#include "server/cluster/bus/bus.h"

#include <jansson.h>

typedef struct jetstream jetstream;

/* Borrows the bus. */
jetstream *jetstream_open(bus *connection, int64_t cluster_id, int replicas);
/* Takes NULL. */
void jetstream_close(jetstream *self);

bus *jetstream_bus(const jetstream *self);
const char *jetstream_name(const jetstream *self);
void jetstream_subject(const jetstream *self, unsigned partition, char subject[SUBJECT_SIZE]);

typedef struct {
    uint64_t incarnation; /* new each time that the stream is made; 0 until it is known */
    int64_t working_us;   /* by clock_boot_us: when it last had a leader, or else the start */
    int replicas, current_replicas;
    int64_t size_bytes;
    char leader[64]; /* the server's name; empty where NATS is not clustered */
    error trouble;   /* empty while it works */
} jetstream_state;

jetstream_state jetstream_get_state(jetstream *self);

/* Deletes all its messages. */
bool jetstream_purge(jetstream *self, error *err);

/* Takes `request`, which may be NULL. The answer comes to `inbox`. */
bool jetstream_send(jetstream *self, const char *subject, json_t *request, const bus_inbox *inbox);
