/* One try at a connection: looks the server's name up, then shakes hands with each of its addresses
 * in turn, within a bounded time.
 */
#pragma once

#include "agent/uplink/dtls_link.h"

typedef struct {
    const endpoint *server;
    const char *name;
    const vehicle_key *key;
    bool forward_secrecy;
} dial_target;

typedef enum { DIAL_GOING, DIAL_CONNECTED, DIAL_UNREACHABLE, DIAL_REFUSED } dial_result;

/* Starts zeroed. */
typedef struct {
    resolver *resolver;
    address_list addresses;
    size_t tried;
    int64_t opened_us;
} dialer;

/* Call it between waits on the link, with its latest news, until it gives an end. That leaves it
 * ready for the next try. */
dial_result dialer_step(dialer *self, dtls_link *link, const link_news *news,
                        const dial_target *target, int64_t now_us, error *why);
void dialer_stop(dialer *self);
