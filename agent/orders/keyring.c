#include "agent/orders/keyring.h"

#include <string.h>

/* Between tries of a new key that did not work, the old one carries the data. */
#define RETRY_US (20 * SECOND_US)

static bool key_equal(const vehicle_key *a, const vehicle_key *b)
{
    return a->generation == b->generation && a->size == b->size &&
           memcmp(a->secret, b->secret, a->size) == 0;
}

bool keyring_offer(keyring *self, const vehicle_key *next, int64_t now_us)
{
    vehicle_key working = self->keys[self->in_use];
    if (key_equal(next, &working) || (key_equal(next, self->keys) && now_us < self->retry_us))
        return false;
    *self = (keyring){{*next, working}, .count = 2, .retry_us = now_us + RETRY_US};
    return true;
}

void keyring_refused(keyring *self)
{
    self->in_use = (self->in_use + 1) % self->count;
}
