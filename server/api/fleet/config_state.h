/* Where one vehicle stands with its remote config, going by its own word. */
#pragma once

#include "server/store/registry/orders.h"

/* ROW(constant, name) */
#define CONFIG_STATES(ROW)                                                                         \
    ROW(STATE_LOCAL, "local")     /* none is meant for it, and it runs none */                     \
    ROW(STATE_PENDING, "pending") /* it has not yet said that it runs what it should */            \
    ROW(STATE_APPLIED, "applied")                                                                  \
    ROW(STATE_REFUSED, "refused")                                                                  \
    ROW(STATE_ROLLED_BACK, "rolled back")                                                          \
    ROW(STATE_FOREIGN, "foreign") /* none is meant for it, and it runs one from another server */

#define CONFIG_STATE_CONSTANT(constant, name) constant,
typedef enum { CONFIG_STATES(CONFIG_STATE_CONSTANT) CONFIG_STATE_COUNT } config_state_kind;

extern const char *const CONFIG_STATE_NAMES[CONFIG_STATE_COUNT];

typedef struct {
    config_state_kind kind;
    uint32_t wanted, running; /* versions; 0 for none of this server's */
    bool has_reported, runs_foreign;
    char reason[REFUSAL_TEXT_SIZE]; /* why it does not run the wanted one */
    int64_t since_us;
} config_state;

config_state config_state_of(registry *fleet, uint32_t vehicle);
