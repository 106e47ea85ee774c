/* Which remote config runs. A new one is on trial until the server has heard from it, and gives way
 * to the last good one if that takes too long. Does no I/O and reads no clock.
 */
#pragma once

#include "common/base/hash.h"

typedef struct {
    bool is_set; /* else the local config alone */
    content_hash hash;
} config_name;

/* Empty where it is not set. */
static inline bytes config_name_view(const config_name *name)
{
    return (bytes){name->hash.data, name->is_set ? HASH_SIZE : 0};
}

/* Starts zeroed. All but the deadline is saved after each change, and before it takes effect. */
typedef struct {
    config_name good, trial, refused;
    unsigned trial_starts;
    error refusal;
    int64_t deadline_us;
} rollout;

config_name rollout_running(const rollout *self);
/* It is neither running nor refused. */
bool rollout_is_news(const rollout *self, const content_hash *offered);

void rollout_try(rollout *self, const content_hash *config, int64_t deadline_us);
void rollout_confirm(rollout *self);
/* Ends that config's trial or its run. */
void rollout_refuse(rollout *self, const content_hash *config, const char *why);

/* At each start. A trial goes on, unless the agent has been started too often within it. */
void rollout_resume(rollout *self, int64_t deadline_us);
