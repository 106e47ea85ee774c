/* What the agent must remember besides records, in small files that are replaced whole: a power cut
 * leaves the old one or the new. One that cannot be read gets a warning, and counts as absent.
 */
#pragma once

#include "agent/orders/keyring.h"
#include "agent/orders/rollout.h"
#include "agent/uplink/budget.h"

typedef struct {
    char *folder;
    content_hash enrolment; /* keys and orders saved under another are not this vehicle's */
} state_place;

/* SPOOL.state, which is made at the first save. Free its folder. */
state_place state_place_of(const agent_config *config);

keyring state_load_keys(const state_place *place, const vehicle_key *enrolled);
bool state_save_keys(const state_place *place, const keyring *keys, error *err);

rollout state_load_orders(const state_place *place, uint64_t *capture_order);
bool state_save_orders(const state_place *place, const rollout *configs, uint64_t capture_order,
                       error *err);

/* The hash of the queries that it holds; zeroed for none. */
content_hash state_load_queries(const state_place *place);
bool state_save_queries(const state_place *place, const content_hash *held, error *err);

budget state_load_budget(const state_place *place);
bool state_save_budget(const state_place *place, const budget *spent, error *err);

/* False for a size that no key has. */
bool key_from(uint32_t generation, bytes secret, vehicle_key *key);
