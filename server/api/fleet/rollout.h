/* How far each config version has come across the fleet. */
#pragma once

#include "server/api/fleet/config_state.h"
#include "server/store/registry/configs.h"

#include <jansson.h>

/* Counts vehicles that are not revoked. */
typedef struct {
    int wanted;                       /* those that should run it... */
    int in_state[CONFIG_STATE_COUNT]; /* ...by where they stand */
    int running;                      /* those that do, whether they should or not */
} rollout;

/* By version, from 0 to `last_version`. Walks the fleet once. Free it. */
rollout *rollouts_count(registry *fleet, uint32_t last_version);
rollout rollout_count(registry *fleet, uint32_t version);

static inline int rollout_failures(rollout progress)
{
    return progress.in_state[STATE_REFUSED] + progress.in_state[STATE_ROLLED_BACK];
}

/* A version as the API shows it. */
json_t *rollout_json(registry *fleet, const config_version *config, const rollout *progress);
