/* Sends one source's samples and events to the server, as the records of one import (see
 * docs/import.md). It knows nothing of where they come from.
 *
 * The same input under the same name gives the same records, which the server takes only once. So
 * an import may be repeated, and one that was cut off is finished by running it again.
 */
#pragma once

#include "common/record/catalog.h"
#include "common/signal/event.h"
#include "tools/caravan/client.h"

typedef struct import_sender import_sender;

typedef struct {
    client *server;
    const char *vehicle;
    const catalog *catalog;
    content_hash source; /* of what is read, such as a file */
    content_hash method; /* of all else that changes the samples */
    bool replace; /* earlier imports of the source go, in one commit with the first records */
} import_settings;

typedef struct {
    uint64_t samples, events;
    int64_t from_us, to_us; /* of the samples */
} import_totals;

/* Borrows what the settings point at. */
import_sender *import_sender_new(const import_settings *settings);
void import_sender_free(import_sender *self);

/* In any order of time, though in order is smaller and quicker. */
bool import_add_samples(import_sender *self, const sample *samples, size_t count, error *err);
void import_add_event(import_sender *self, const vehicle_event *event);
/* Sends what it holds, and frees the room for it. */
bool import_flush(import_sender *self, error *err);
/* Returns once all is durable. Where nothing was added, nothing is sent, or replaced. */
bool import_finish(import_sender *self, import_totals *totals, error *err);
