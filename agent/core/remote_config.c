/* Fetches the config that the server names, changes to it, and changes back if it does not work. */
#include "agent/core/core_state.h"

#include "agent/state/item_store.h"
#include "common/base/log.h"
#include "common/record/message.h"

#include <string.h>

#define FETCH_RETRY_US (30 * SECOND_US)
/* A bus that was heard this lately should be heard again under a new bit rate. */
#define BUS_AWAKE_US (5 * SECOND_US)

static plan *load(core *self, config_name name, error *err)
{
    return plan_load(self->options, self->place.folder, name.is_set ? &name.hash : NULL,
                     (event_sink){intake_take_event, self}, err);
}

static bool needs_new_link(const agent_config *old, const agent_config *next)
{
    return strcmp(old->server.host, next->server.host) != 0 ||
           old->server.port != next->server.port || old->forward_secrecy != next->forward_secrecy;
}

static void watch_buses(core *self, const agent_config *old, const agent_config *next)
{
    for (size_t i = 0; i < MIN(old->bus_count, next->bus_count); i++) {
        const bus_settings *was = &old->buses[i].settings, *is = &next->buses[i].settings;
        bus_watch *watch = &self->buses[i];
        watch->on_trial = (was->bitrate != is->bitrate || was->data_bitrate != is->data_bitrate) &&
                          watch->heard_us && self->now_us - watch->heard_us < BUS_AWAKE_US;
        if (watch->on_trial)
            watch->status.frames = 0; /* it is opened anew */
    }
}

static void change_plan(core *self, plan *next)
{
    intake_drain(self);
    plan *old = self->plan;
    decoder_counts decoded = decoder_count(old->decoder);
    add_decoder_counts(&self->counters, &decoded);
    if (needs_new_link(old->config, next->config))
        core_reconnect(self);
    watch_buses(self, old->config, next->config);
    self->plan = next;
    self->spending.next_date_us = 0;
    core_adopt_plan(self);
    plan_free(old);
}

static void refuse(core *self, const content_hash *config, const char *why)
{
    log_warning("remote config: %s", why);
    rollout_refuse(&self->orders.configs, config, why);
    orders_save(self);
}

/* The config that should run, or the best one that still loads; NULL where not even the local does.
 */
static plan *load_running(core *self)
{
    for (;;) {
        error err;
        config_name name = rollout_running(&self->orders.configs);
        plan *loaded = load(self, name, &err);
        if (loaded)
            return loaded;
        if (!name.is_set) {
            log_error("%s", err.text);
            return NULL;
        }
        refuse(self, &name.hash, err.text);
    }
}

void remote_config_resume(core *self)
{
    rollout *configs = &self->orders.configs;
    *configs = state_load_orders(&self->place, &self->orders.capture_order);
    if (configs->trial.is_set) {
        rollout_resume(configs, self->now_us + self->plan->config->rollback_us);
        orders_save(self);
    }
    plan *remote = rollout_running(configs).is_set ? load_running(self) : NULL;
    if (remote) {
        plan_free(self->plan);
        self->plan = remote;
    }
}

static void try_config(core *self, const content_hash *config)
{
    error err;
    plan *next = load(self, (config_name){true, *config}, &err);
    if (!next) {
        refuse(self, config, err.text);
        announce(self);
        return;
    }
    log_info("changing to a new remote config");
    rollout_try(&self->orders.configs, config, self->now_us + self->plan->config->rollback_us);
    self->orders.trial_heard = false;
    orders_save(self);
    change_plan(self, next);
}

static void stop_fetching(core *self)
{
    self->orders.fetching.is_set = false;
    exchange_fetch(self->exchange, NULL, 0);
}

static void fetch_next(core *self)
{
    content_hash config = self->orders.fetching.hash;
    item_need need;
    error err;
    if (!item_find_need(self->place.folder, &config, &need, &err)) {
        stop_fetching(self);
        refuse(self, &config, err.text);
        announce(self);
    } else if (need.complete) {
        stop_fetching(self);
        try_config(self, &config);
    } else {
        self->orders.fetched_item = need.item;
        exchange_fetch(self->exchange, &need.item, need.offset);
    }
}

void remote_config_take_reply(core *self, const Wire__Reply *reply, bool running_answered)
{
    order_state *orders = &self->orders;
    orders->trial_heard |= running_answered;
    content_hash offered;
    if (hash_from(from_binary(reply->config), &offered) &&
        rollout_is_news(&orders->configs, &offered) && self->now_us >= orders->fetch_retry_us)
        orders->fetching = (config_name){true, offered};
    else if (reply->piece) /* the order was taken back */
        stop_fetching(self);
    if (!orders->fetching.is_set)
        return;
    error err;
    if (reply->piece &&
        bytes_equal(from_binary(reply->piece->hash), hash_view(&orders->fetched_item)) &&
        !item_take_piece(self->place.folder, reply->piece, &err)) {
        log_warning("remote config: %s; trying again later", err.text);
        orders->fetch_retry_us = self->now_us + FETCH_RETRY_US;
        stop_fetching(self);
        return;
    }
    remote_config_tick(self); /* a trial that has passed is what a later one falls back to */
    if (orders->fetching.is_set)
        fetch_next(self);
}

static const bus_watch *silent_bus(const core *self)
{
    for (size_t i = 0; i < self->plan->config->bus_count; i++)
        if (self->buses[i].on_trial)
            return &self->buses[i];
    return NULL;
}

static void roll_back(core *self, const bus_watch *silent)
{
    error why;
    if (self->orders.trial_heard && silent)
        error_set(&why, "rolled back: %s fell silent at the new bit rate", silent->interface);
    else
        error_set(&why, "rolled back: no contact with the server under it");
    refuse(self, &self->orders.configs.trial.hash, why.text);
    core_report(self, "config_rolled_back", (event_field[]){{"detail", why.text}, {0}});
    plan *previous = load_running(self);
    if (previous)
        change_plan(self, previous);
}

void remote_config_tick(core *self)
{
    rollout *configs = &self->orders.configs;
    if (!configs->trial.is_set)
        return;
    const bus_watch *silent = silent_bus(self);
    if (self->orders.trial_heard && !silent) {
        rollout_confirm(configs);
        orders_save(self);
        item_prune(self->place.folder, &configs->good.hash, 1);
    } else if (self->now_us >= configs->deadline_us) {
        roll_back(self, silent);
    }
}
