/* Stands between ingest and the register: it looks up keys and orders, and notes what vehicles
 * report. Notes are written by a thread of its own, so that ingest never waits for that sync.
 */
#pragma once

#include "server/ingest/ingest.h"
#include "server/store/registry.h"
#include "server/stream/stream.h"

typedef struct dispatcher dispatcher;

dispatcher *dispatcher_new(registry *vehicles, stream *history, query_book *queries);
/* Writes the notes that are left. After ingest_stop. Takes NULL. */
void dispatcher_free(dispatcher *self);

fleet_hooks dispatcher_hooks(dispatcher *self);

typedef void retirement_taker(void *context, uint32_t vehicle);

/* Starts the thread, which calls `retired` once a vehicle's old key has gone. */
void dispatcher_start(dispatcher *self, retirement_taker *retired, void *context);
void dispatcher_stop(dispatcher *self);
