/* Sinks and notification rules: the settings of each, secrets included, and how far it has come.
 * Both are text that the caller gives meaning. Each change is synced. Safe from any thread.
 */
#pragma once

#include "common/base/error.h"

typedef struct sink_store sink_store;

/* See location.h. */
sink_store *sink_store_open(const char *location, error *err);
/* Takes NULL. */
void sink_store_close(sink_store *self);

typedef struct {
    int family;
    const char *name, *settings, *progress;
} stored_sink;

/* A false from `take` ends the list, with its error. */
bool sink_store_list(sink_store *self, bool (*take)(void *context, const stored_sink *, error *),
                     void *context, error *err);

/* These two leave no trace in the files of what they replace. */
bool sink_store_put(sink_store *self, const stored_sink *sink, error *err);
bool sink_store_delete(sink_store *self, int family, const char *name, error *err);

/* Ignores the settings. */
bool sink_store_put_progress(sink_store *self, const stored_sink *sink, error *err);
