#include "agent/uplink/dialer.h"

/* Time for six ClientHellos. Then a new try is sooner than the next retransmission would be. */
#define UNHEARD_LIMIT_US (8 * SECOND_US)
#define HEARD_LIMIT_US (16 * SECOND_US)

void dialer_stop(dialer *self)
{
    resolver_free(self->resolver);
    *self = (dialer){0};
}

static dial_result end(dialer *self, dtls_link *link, dial_result result)
{
    if (result != DIAL_CONNECTED)
        dtls_link_close(link);
    dialer_stop(self);
    return result;
}

dial_result dialer_step(dialer *self, dtls_link *link, const link_news *news,
                        const dial_target *target, int64_t now_us, error *why)
{
    if (!self->resolver)
        self->resolver = resolver_start(target->server);
    if (!self->tried && !resolver_result(self->resolver, &self->addresses))
        return DIAL_GOING;
    *why = self->addresses.failure;
    if (self->tried) {
        if (news->phase == LINK_UP)
            return end(self, link, DIAL_CONNECTED);
        if (news->phase == LINK_SHAKING_HANDS &&
            now_us - self->opened_us < (news->heard ? HEARD_LIMIT_US : UNHEARD_LIMIT_US))
            return DIAL_GOING;
        if (news->heard) {
            error_set(why, "it answers, but does not finish the handshake; the name or key may be "
                           "wrong, or revoked");
            return end(self, link, DIAL_REFUSED);
        }
        error_set(why, "%s",
                  news->failure ? news->failure : "no answer; a firewall may block this UDP port");
    }
    if (self->tried == self->addresses.count)
        return end(self, link, DIAL_UNREACHABLE);
    self->opened_us = now_us;
    dtls_link_open(link, &self->addresses.items[self->tried++], target->name, target->key,
                   target->forward_secrecy);
    return DIAL_GOING;
}
