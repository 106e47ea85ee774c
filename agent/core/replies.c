/* The core's side of a connection: what it announces, and what replies ask of it. */
#include "agent/core/core_state.h"

#include "agent/clock/boots.h"
#include "common/base/log.h"
#include "common/record/message.h"

#include <ctype.h>

/* The server's time is off by up to half the round trip. */
#define MAX_TIME_ROUND_TRIP_US (3 * SECOND_US)

enum { REFUSAL_MAX_LENGTH = 200 };

link_wish core_link_wish(const core *self)
{
    const agent_config *config = self->plan->config;
    const budget_verdict *verdict = &self->spending.verdict;
    return (link_wish){
        /* Without the date, it cannot know that a new month has begun. */
        .wanted = !verdict->exhausted || !self->time.source,
        .version = self->link_version,
        .server = &config->server,
        .name = config->name,
        .key = &self->orders.keys.keys[self->orders.keys.in_use],
        .forward_secrecy = config->forward_secrecy,
        .max_backoff_us = config->max_backoff_us * verdict->slowdown,
    };
}

exchange *core_exchange(core *self)
{
    return self->exchange;
}

/* Tells of the next few catalogs that the server has not confirmed. */
static void send_running(core *self)
{
    order_state *orders = &self->orders;
    ProtobufCBinaryData hashes[RUNNING_MAX_CATALOGS];
    orders->announced = MIN(orders->unconfirmed.count, RUNNING_MAX_CATALOGS);
    for (size_t i = 0; i < orders->announced; i++)
        hashes[i] =
            to_binary(hash_view(&orders->unconfirmed.items[orders->unconfirmed.count - 1 - i]));
    config_name config = rollout_running(&orders->configs);
    Wire__Running running = WIRE__RUNNING__INIT;
    running.catalogs = hashes;
    running.n_catalogs = orders->announced;
    running.config = to_binary(config_name_view(&config));
    running.refused_config = to_binary(config_name_view(&orders->configs.refused));
    running.refusal = orders->configs.refusal.text;
    running.capture_order = orders->capture_order;
    Wire__Onboard queries = WIRE__ONBOARD__INIT;
    running.onboard = &queries;
    if (!hash_equal(&self->queries.held, &(content_hash){0}))
        queries.queries = to_binary(hash_view(&self->queries.held));
    queries.verdicts = to_binary(onboard_verdicts(self->queries.onboard));
    exchange_set_running(self->exchange, &running);
}

void announce(core *self)
{
    self->orders.unconfirmed.count = 0;
    spool_list_catalogs(self->spool, &self->orders.unconfirmed);
    send_running(self);
}

void core_connected(core *self)
{
    self->counters.handshakes++;
    exchange_connect(self->exchange);
    announce(self);
}

void core_disconnected(core *self, bool refused)
{
    exchange_disconnect(self->exchange);
    self->queries.has_heard = true;
    if (refused)
        keyring_refused(&self->orders.keys);
}

static bool is_on_its_way(const core *self, const content_hash *hash)
{
    uint64_t mark = spool_get_status(self->spool).events_mark;
    for (size_t i = 0; i < self->orders.sent_catalogs.count; i++) {
        const sent_catalog *sent = &self->orders.sent_catalogs.items[i];
        if (sent->through > mark && hash_equal(&sent->hash, hash))
            return true;
    }
    return false;
}

static void send_catalog(core *self, ProtobufCBinaryData lacked)
{
    content_hash hash;
    buffer item = {0};
    if (hash_from(from_binary(lacked), &hash) && !is_on_its_way(self, &hash) &&
        spool_read_catalog(self->spool, &hash, &item)) {
        notice_catalog(self->spool, &hash, buffer_bytes(&item));
        uint64_t through = spool_next_number(self->spool, WIRE__LANE__EVENTS) - 1;
        array_push(&self->orders.sent_catalogs, (sent_catalog){hash, through});
        exchange_events_first(self->exchange, through);
        self->intake.urgent = true;
    }
    buffer_free(&item);
}

static void take_catalog_answer(core *self, const Wire__Reply *reply)
{
    for (size_t i = 0; i < reply->n_lacked_catalogs; i++)
        send_catalog(self, reply->lacked_catalogs[i]);
    self->orders.unconfirmed.count -= self->orders.announced;
    self->orders.announced = 0;
    if (self->orders.unconfirmed.count)
        send_running(self);
}

/* The key is used only once it is saved: the server retires the old one at that handshake. */
static void take_key(core *self, const Wire__Key *offered)
{
    vehicle_key next;
    keyring keys = self->orders.keys;
    if (!key_from(offered->generation, from_binary(offered->secret), &next) ||
        !keyring_offer(&keys, &next, self->now_us))
        return;
    error err;
    if (!state_save_keys(&self->place, &keys, &err)) {
        log_warning("the new key is not taken: %s", err.text);
        return;
    }
    log_info("moving to key generation %u", next.generation);
    self->orders.keys = keys;
    core_reconnect(self);
}

void orders_save(core *self)
{
    error err;
    if (!state_save_orders(&self->place, &self->orders.configs, self->orders.capture_order, &err))
        log_warning("%s", err.text);
}

static void take_capture_order(core *self, const Wire__CaptureOrder *order)
{
    order_state *orders = &self->orders;
    if (order->id == orders->capture_order)
        return;
    orders->capture_order = order->id;
    orders->capture_until_us = 0;
    error err;
    if (id_filter_parse(order->ids, &orders->capture_ids, &err))
        orders->capture_until_us = self->now_us + order->duration_s * SECOND_US;
    else
        core_report(self, "capture_refused", (event_field[]){{"detail", err.text}, {0}});
    orders_save(self);
    announce(self);
}

exchange_outcome core_receive(core *self, int64_t now_us, uint8_t token, const Wire__Reply *reply)
{
    self->now_us = now_us;
    exchange_outcome outcome = exchange_receive(self->exchange, now_us, token, reply);
    bool timely = outcome.round_trip_us >= 0 &&
                  (outcome.round_trip_us < MAX_TIME_ROUND_TRIP_US || !self->time.source);
    if (reply->time_us && reply->time_us < TIME_LIMIT_US && timely)
        core_hear_time(self, TIME_SERVER, (int64_t)reply->time_us,
                       now_us - outcome.round_trip_us / 2);
    if (reply->welcome && spool_take_welcome(self->spool, reply, self->exchange)) {
        boots_repeat(self->spool);
        self->intake.urgent = true;
    }
    if (outcome.running_answered)
        take_catalog_answer(self, reply);
    if (self->finished)
        return outcome;
    if (reply->next_key)
        take_key(self, reply->next_key);
    if (reply->capture)
        take_capture_order(self, reply->capture);
    remote_config_take_reply(self, reply, outcome.running_answered);
    self->queries.has_heard |= outcome.running_answered;
    queries_take_reply(self, reply);
    return outcome;
}

void core_refused(core *self, int64_t now_us, uint8_t token, unsigned code, bytes why)
{
    self->now_us = now_us;
    exchange_refused(self->exchange, now_us, token);
    if (now_us < self->next_refusal_report_us) /* the report may be refused in turn */
        return;
    self->next_refusal_report_us = now_us + HOUR_US;
    buffer detail = {0};
    buffer_printf(&detail, "%u.%02u%s", code / 100, code % 100, why.size ? " " : "");
    for (size_t i = 0; i < MIN(why.size, REFUSAL_MAX_LENGTH); i++)
        buffer_printf(&detail, "%c", isprint(why.data[i]) ? why.data[i] : '?');
    log_warning("the server refuses a request: %s; the spool keeps the data meanwhile",
                buffer_text(&detail));
    core_report(self, "request_refused", (event_field[]){{"detail", buffer_text(&detail)}, {0}});
    buffer_free(&detail);
}
