/* Who changed what, and when. The latest CHANGE_LOG_ROWS are kept. */
#pragma once

#include "server/store/registry.h"

enum { CHANGE_LOG_ROWS = 1000000 };

/* Text is borrowed. */
typedef struct {
    int64_t id, time_us;
    const char *person, *token;
    const char *method, *path;
    const char *details; /* a JSON object */
} logged_change;

/* Sets no id. Where `may_merge`, adds nothing if the token did the same within the last minute. */
registry_result registry_log_change(registry *self, const logged_change *change, bool may_merge,
                                    error *err);

typedef struct {
    int64_t before_id, from_us, to_us;
    const char *person; /* may be NULL */
    size_t limit;
} change_search;

/* Newest first. */
registry_result registry_read_changes(registry *self, const change_search *search,
                                      void (*take)(void *context, const logged_change *change),
                                      void *context, error *err);
