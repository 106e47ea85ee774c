/* All sinks and notification rules: keeps them, runs a courier for each, and holds the feed back to
 * the slowest. Requests come through office.h. Every call is safe from any thread. Names match in
 * either letter case.
 */
#pragma once

#include "server/services.h"
#include "server/sink/settings.h"

typedef struct sinks sinks;

/* Borrows `parts`, whose stream must be running. Stop it before them. */
sinks *sinks_start(const char *location, const services *parts, error *err);
/* Takes NULL. */
void sinks_stop(sinks *self);

/* As the API shows them, by name. */
json_t *sinks_list(sinks *self, sink_family family);

/* These three give the sink as the API shows it, in `*shown`. */
registry_result sinks_get(sinks *self, sink_family family, const char *name, json_t **shown,
                          error *err);
registry_result sinks_add(sinks *self, sink_family family, json_t *whole, json_t **shown,
                          error *err);
registry_result sinks_change(sinks *self, sink_family family, const char *name, json_t *changes,
                             json_t **shown, error *err);
registry_result sinks_remove(sinks *self, sink_family family, const char *name, error *err);

/* A copy, for settings_free. NULL if there is none. */
sink_settings *sinks_copy_settings(sinks *self, sink_family family, const char *name, error *err);

/* Drops what waits to be sent about the vehicle. Call it once the feed has been erased. */
bool sinks_forget(sinks *self, uint32_t vehicle, error *err);

/* Copies a server's open alerts, for notification rules; see notify/bulletin.h. */
void sinks_tell_alerts(sinks *self, const char *node, const json_t *alerts);
