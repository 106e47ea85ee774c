#include "server/api/fleet/config_state.h"

#include "server/fleet/empty_config.h"
#include "server/store/registry/configs.h"

#include <stdio.h>
#include <string.h>

#define CONFIG_STATE_NAME(constant, name) name,
const char *const CONFIG_STATE_NAMES[] = {CONFIG_STATES(CONFIG_STATE_NAME)};

static void explain_refusal(config_state *state, const char *refusal)
{
    static const char ROLLED_BACK[] = "rolled back: ";
    bool rolled_back = strncmp(refusal, ROLLED_BACK, strlen(ROLLED_BACK)) == 0;
    state->kind = rolled_back ? STATE_ROLLED_BACK : STATE_REFUSED;
    snprintf(state->reason, sizeof state->reason, "%s",
             refusal + (rolled_back ? strlen(ROLLED_BACK) : 0));
}

config_state config_state_of(registry *fleet, uint32_t vehicle)
{
    config_state state = {0};
    error ignored;
    config_version wanted = {.hash = hash_bytes(empty_config_item())}, known;
    if (registry_wanted_config(fleet, vehicle, &wanted, &ignored) == REGISTRY_OK)
        state.wanted = wanted.version;

    link_running said;
    state.has_reported =
        registry_last_running(fleet, vehicle, &said, &state.since_us, &ignored) == REGISTRY_OK;
    if (said.has_config && !is_empty_config(&said.config)) {
        state.runs_foreign =
            registry_find_config(fleet, &said.config, &known, &ignored) != REGISTRY_OK;
        state.running = state.runs_foreign ? 0 : known.version;
    }

    if (state.wanted == state.running)
        state.kind = state.wanted         ? STATE_APPLIED
                     : state.runs_foreign ? STATE_FOREIGN
                                          : STATE_LOCAL;
    else if (said.has_refused && hash_equal(&said.refused, &wanted.hash))
        explain_refusal(&state, said.refusal);
    else
        state.kind = STATE_PENDING;
    return state;
}
