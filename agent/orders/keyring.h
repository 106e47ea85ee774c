/* The vehicle's newest key and the one before it, so that a rotation survives a cut at any step:
 * the server holds at least one of them valid. Does no I/O and reads no clock.
 */
#pragma once

#include "common/agent_config/agent_config.h"

typedef struct {
    vehicle_key keys[2]; /* the newest first */
    size_t count, in_use;
    int64_t retry_us;
} keyring;

/* The server names the key to move to. Gives whether to save the ring and connect anew. */
bool keyring_offer(keyring *self, const vehicle_key *next, int64_t now_us);
/* The server answered a handshake, and did not finish it. */
void keyring_refused(keyring *self);
