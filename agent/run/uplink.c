#include "agent/run/uplink.h"

#include "agent/run/host.h"
#include "agent/uplink/backoff.h"
#include "agent/uplink/dialer.h"
#include "common/base/log.h"

#include <string.h>

#define DIAL_POLL_US (20 * MILLISECOND_US)
#define SYSTEM_CLOCK_POLL_US (10 * SECOND_US)

struct uplink {
    core *core;
    dtls_link *link;
    dialer dialer;
    backoff backoff;
    unsigned version;
    bool connected;
    int64_t dial_us, clock_us;
    error trouble; /* the last that was logged */
};

static void take_reply(void *context, uint8_t token, const Wire__Reply *reply)
{
    uplink *self = context;
    if (core_receive(self->core, clock_boot_us(), token, reply).progressed)
        self->backoff.failures = 0;
}

static void take_refusal(void *context, uint8_t token, unsigned code, bytes why)
{
    core_refused(((uplink *)context)->core, clock_boot_us(), token, code, why);
}

uplink *uplink_new(core *owner)
{
    uplink *self = memory_new(1, sizeof *self);
    self->core = owner;
    self->link = dtls_link_new((reply_sink){take_reply, self, take_refusal});
    random_secure(&self->backoff.random, sizeof self->backoff.random);
    return self;
}

static link_news take_news(uplink *self)
{
    link_news news = dtls_link_news(self->link);
    if (news.bytes_sent || news.bytes_received)
        core_count_bytes(self->core, news.bytes_sent, news.bytes_received);
    if (news.was_nudged)
        exchange_doubt(core_exchange(self->core));
    return news;
}

static void hang_up(uplink *self)
{
    dialer_stop(&self->dialer);
    dtls_link_close(self->link);
    take_news(self);
    core_disconnected(self->core, false);
    self->connected = false;
}

void uplink_free(uplink *self)
{
    if (!self)
        return;
    hang_up(self);
    dtls_link_free(self->link);
    free(self);
}

static void back_off(uplink *self, const link_wish *wish, int64_t now_us, const char *why)
{
    if (strcmp(why, self->trouble.text) != 0)
        log_warning("server %s, port %u: %s; the spool keeps the data meanwhile",
                    wish->server->host, wish->server->port, why);
    error_set(&self->trouble, "%s", why);
    self->backoff.max_us = wish->max_backoff_us;
    self->dial_us = now_us + backoff_delay_us(&self->backoff);
}

static void dial(uplink *self, const link_wish *wish, int64_t now_us)
{
    link_news news = take_news(self);
    error why;
    dial_target target = {wish->server, wish->name, wish->key, wish->forward_secrecy};
    dial_result result = dialer_step(&self->dialer, self->link, &news, &target, now_us, &why);
    if (result != DIAL_GOING)
        self->backoff.refusals = result == DIAL_REFUSED ? self->backoff.refusals + 1 : 0;
    if (result == DIAL_CONNECTED) {
        log_info("connected to %s, port %u", wish->server->host, wish->server->port);
        self->trouble.text[0] = '\0';
        self->connected = true;
        core_connected(self->core);
    } else if (result != DIAL_GOING) {
        core_disconnected(self->core, result == DIAL_REFUSED);
        back_off(self, wish, now_us, why.text);
    }
}

static void send_due(uplink *self, const link_wish *wish, int64_t now_us)
{
    exchange *sender = core_exchange(self->core);
    bool up = take_news(self).phase == LINK_UP && !exchange_is_dead(sender, now_us);
    for (exchange_post post;
         up && core_link_wish(self->core).wanted && exchange_next(sender, now_us, &post);) {
        dtls_link_post(self->link, &post);
        up = take_news(self).phase == LINK_UP;
    }
    if (!up) {
        hang_up(self);
        back_off(self, wish, now_us, "the connection is lost");
    }
}

/* Gives when there is more to do. */
static int64_t work(uplink *self, int64_t now_us)
{
    link_wish wish = core_link_wish(self->core);
    if (wish.version != self->version ||
        (!wish.wanted && (self->connected || self->dialer.resolver))) {
        hang_up(self);
        self->version = wish.version;
        self->dial_us = now_us;
    }
    if (!wish.wanted)
        return INT64_MAX;
    if (!self->connected && now_us >= self->dial_us)
        dial(self, &wish, now_us);
    if (self->connected)
        send_due(self, &wish, now_us);
    if (self->connected)
        return exchange_due_us(core_exchange(self->core));
    return self->dialer.resolver ? now_us + DIAL_POLL_US : self->dial_us;
}

int64_t uplink_turn(uplink *self, int64_t until_us, int descriptor)
{
    int64_t now_us = clock_boot_us();
    if (now_us >= self->clock_us) {
        self->clock_us = now_us + SYSTEM_CLOCK_POLL_US;
        core_hear_system_clock(self->core, now_us, clock_utc_us(), host_clock_is_synchronized());
    }
    core_tick(self->core, now_us);
    host_report_alive(now_us);
    until_us = MIN(until_us, now_us + SECOND_US);
    int64_t due_us = work(self, now_us);
    dtls_link_wait(self->link, MIN(until_us, due_us) - now_us, descriptor);
    take_news(self);
    return clock_boot_us();
}
