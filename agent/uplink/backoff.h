/* How long to wait before the next handshake: random from the first retry on, so that a fleet does
 * not come back in one second, and doubling up to a limit. A key that keeps being refused has been
 * revoked, and trying it costs data, so then the limit grows too.
 */
#pragma once

#include "common/base/random.h"

typedef struct {
    prng random;
    int64_t max_us;
    unsigned failures; /* set it to 0 once data gets through */
    unsigned refusals; /* of the key, in a row; the caller counts them */
} backoff;

/* Counts a failure. */
int64_t backoff_delay_us(backoff *self);
