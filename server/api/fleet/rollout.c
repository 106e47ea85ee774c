#include "server/api/fleet/rollout.h"

#include "server/text/json_values.h"

static const char *const STAGES[] = {
    [CONFIG_REVERTED] = "reverted",
    [CONFIG_TRIAL] = "trial",
    [CONFIG_ACTIVE] = "active",
};

rollout *rollouts_count(registry *fleet, uint32_t last_version)
{
    rollout *counts = memory_new((size_t)last_version + 1, sizeof *counts);
    error ignored;
    for (vehicle_info vehicle = {0};
         registry_next_vehicle(fleet, vehicle.name, NULL, &vehicle, &ignored) == REGISTRY_OK;) {
        if (!vehicle.key_generation)
            continue;
        config_state state = config_state_of(fleet, vehicle.id);
        if (state.running <= last_version)
            counts[state.running].running++;
        if (state.wanted <= last_version) {
            counts[state.wanted].wanted++;
            counts[state.wanted].in_state[state.kind]++;
        }
    }
    return counts;
}

rollout rollout_count(registry *fleet, uint32_t version)
{
    rollout *counts = rollouts_count(fleet, version);
    rollout progress = counts[version];
    free(counts);
    return progress;
}

static json_t *target_json(registry *fleet, const config_target *target)
{
    vehicle_info vehicle = {0};
    error ignored;
    if (target->vehicle) {
        registry_get_vehicle(fleet, target->vehicle, &vehicle, &ignored);
        return json_pack("{so}", "vehicle", json_text(vehicle.name));
    }
    return *target->group ? json_pack("{so}", "group", json_text(target->group))
                          : json_pack("{sb}", "all", true);
}

json_t *rollout_json(registry *fleet, const config_version *config, const rollout *progress)
{
    /* clang-format off */
    return json_pack("{so so ss so so so si si si si}",
        "version", json_count(config->version),
        "target", target_json(fleet, &config->target),
        "stage", STAGES[config->stage],
        "note", json_text(config->note),
        "author", json_text(config->author),
        "created", json_time(config->created_us),
        "wanted", progress->wanted,
        "running", progress->running,
        "pending", progress->in_state[STATE_PENDING],
        "failed", rollout_failures(*progress));
    /* clang-format on */
}
