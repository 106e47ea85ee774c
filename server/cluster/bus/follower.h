/* Reads one partition's messages from the stream, through a consumer that it makes anew whenever
 * that has gone. It asks only for what it has room for, and never waits longer than it is told.
 * Messages may be missed or repeated. For one thread.
 */
#pragma once

#include "server/cluster/bus/jetstream.h"

typedef struct follower follower;

/* Starts at the stream's end. Borrows it. */
follower *follower_open(jetstream *source, unsigned partition);
/* Takes NULL. */
void follower_close(follower *self);

/* False if none came, which may be before the time is up. `data` is valid until the next call. */
bool follower_next(follower *self, int64_t wait_us, bytes *data);
