/* The settings of a sink or a notification rule. They are kept as the JSON that the API takes, but
 * with vehicles by id, so that a filter outlives a rename. They never change once read.
 */
#pragma once

#include "server/sink/url.h"
#include "server/store/registry.h"
#include "server/stream/archive/selection.h"

/* On disk: never renumbered. */
typedef enum { FAMILY_SINK = 1, FAMILY_NOTIFICATION = 2 } sink_family;

/* "sink" or "notification rule". */
const char *family_name(sink_family family);

typedef struct sink_target sink_target;

typedef struct {
    json_t *json; /* owns all text */
    const sink_target *target;
    const char *name;
    const char *user, *secret; /* NULL for none */
    sink_url url;
    bool is_paused, as_protobuf;

    unsigned kinds;   /* a bit for each feed_kind */
    json_t *vehicles; /* ids; with none and no groups, all */
    name_patterns groups, signals, types;
    json_t *renames; /* from a signal's name to the one that is delivered */
} sink_settings;

/* From what is stored. Takes `json`. */
sink_settings *settings_load(sink_family family, json_t *json, error *err);
/* From what the API was given: `changes` to `old`, or with a NULL `old` the whole. */
sink_settings *settings_change(sink_family family, const sink_settings *old, json_t *changes,
                               registry *names, error *err);
/* Takes NULL. */
void settings_free(sink_settings *self);

/* As the API shows them, without secrets. */
json_t *settings_show(const sink_settings *self, registry *names);
/* Takes the secrets out of a library's or a server's words. */
void settings_hide_secrets(const sink_settings *self, error *err);

/* Each gives `fallback` where there is none. */
const char *settings_text(const sink_settings *self, const char *member, const char *fallback);
const char *settings_option(const sink_settings *self, const char *name, const char *fallback);

bool settings_follow(const sink_settings *self, const vehicle_info *vehicle);
/* What the signal is called in deliveries. */
const char *settings_rename(const sink_settings *self, const char *signal);
