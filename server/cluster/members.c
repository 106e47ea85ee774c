#include "server/cluster/members.h"

#include "common/base/log.h"
#include "server/news.h"
#include "server/store/cluster/news.h"
#include "server/ticker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define RENEW_US (250 * MILLISECOND_US)
#define ASK_AGAIN_US (50 * MILLISECOND_US)

struct members {
    engines *links;
    void (*drop_partitions)(void *context);
    void *context;
    ticker *renewer;
    int64_t renewed_us, reaps_from_us; /* the renewer's own */
    _Atomic int64_t own_lag_us, longest_lag_us, followed;
    _Atomic bool wants_deferral, any_wants_deferral;

    pthread_mutex_t talking; /* around the next, so that an older map never replaces a newer one */
    sql *db;

    pthread_mutex_t lock;
    cluster_map map;
};

members *members_open(engines *links, error *err)
{
    sql *db = cluster_db_open(links->url, err);
    if (!db)
        return NULL;
    members *self = memory_copy(&(members){links, .db = db}, sizeof *self);
    pthread_mutex_init(&self->talking, NULL);
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

static bool has_node(const node_list *nodes, int64_t id)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i].id == id)
            return true;
    return false;
}

static void log_difference(const node_list *nodes, const node_list *without, const char *what)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (!has_node(without, nodes->items[i].id))
            log_info("the node %s %s the cluster", nodes->items[i].name, what);
}

static void install(members *self, const cluster_map *fresh)
{
    int64_t lag_us = 0;
    bool defers = false;
    for (size_t i = 0; i < fresh->nodes.count; i++) {
        if (fresh->nodes.items[i].has_expired)
            continue;
        lag_us = MAX(lag_us, fresh->nodes.items[i].lag_us);
        defers |= fresh->nodes.items[i].wants_deferral;
    }
    self->longest_lag_us = lag_us;
    self->any_wants_deferral = defers;
    log_difference(&fresh->nodes, &self->map.nodes, "is in");
    log_difference(&self->map.nodes, &fresh->nodes, "has left");
    pthread_mutex_lock(&self->lock);
    free(self->map.nodes.items);
    self->map = *fresh;
    pthread_mutex_unlock(&self->lock);
}

bool members_refresh(members *self, error *err)
{
    cluster_map fresh = {0};
    pthread_mutex_lock(&self->talking);
    nodes_list(self->db, &fresh.nodes);
    leases_list(self->db, fresh.leases);
    bool is_read = sql_check(self->db, err);
    fresh.read_us = clock_boot_us();
    if (is_read)
        install(self, &fresh);
    else
        free(fresh.nodes.items);
    pthread_mutex_unlock(&self->talking);
    return is_read;
}

static bool any_has_expired(members *self)
{
    bool found = false;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->map.nodes.count; i++)
        found |= self->map.nodes.items[i].has_expired;
    pthread_mutex_unlock(&self->lock);
    return found;
}

static node_row own_row(const members *self)
{
    const cluster_settings *settings = &self->links->settings;
    node_row own = {self->links->node, "", settings->roles, self->own_lag_us, self->wants_deferral,
                    self->followed};
    memcpy(own.name, settings->name, sizeof own.name);
    return own;
}

/* With `talking` held, which it lets go. */
static bool end_talk(members *self, error *err)
{
    bool has_worked = sql_check(self->db, err);
    pthread_mutex_unlock(&self->talking);
    return has_worked;
}

static bool begin_life(members *self, error *err)
{
    node_row own = own_row(self);
    pthread_mutex_lock(&self->talking);
    nodes_join(self->db, &own, self->links->life, self->links->settings.lease_us);
    return end_talk(self, err) && members_refresh(self, err);
}

/* What kept this node from PostgreSQL may have kept all, so they get a lease's time to return. */
static void reap(members *self)
{
    int64_t now_us = clock_boot_us(), lease_us = self->links->settings.lease_us;
    if (self->renewed_us && now_us - self->renewed_us > lease_us / 2)
        self->reaps_from_us = now_us + lease_us;
    self->renewed_us = now_us;
    if (now_us >= self->reaps_from_us && any_has_expired(self) && nodes_reap(self->db) > 0)
        news_append(self->db, &(news_item){.topic = NEWS_NODE_DIED});
}

static bool renew(void *context, error *err)
{
    members *self = context;
    node_row own = own_row(self);
    pthread_mutex_lock(&self->talking);
    bool is_alive = nodes_renew(self->db, &own, self->links->settings.lease_us);
    if (is_alive)
        reap(self);
    if (!end_talk(self, err))
        return false;
    if (is_alive)
        return members_refresh(self, err);
    log_warning("this node was away for longer than its lease, and joins anew");
    self->drop_partitions(self->context);
    self->links->life++;
    return begin_life(self, err);
}

bool members_join(members *self, void (*drop_partitions)(void *context), void *context, error *err)
{
    self->drop_partitions = drop_partitions;
    self->context = context;
    if (!begin_life(self, err))
        return false;
    self->renewer = ticker_start("membership", RENEW_US, renew, self);
    return true;
}

void members_leave(members *self)
{
    if (!self->renewer)
        return;
    ticker_stop(self->renewer);
    self->renewer = NULL;
    error err;
    pthread_mutex_lock(&self->talking);
    nodes_remove(self->db, self->links->node);
    if (!end_talk(self, &err))
        log_warning("%s; this node's leases will run out instead", err.text);
}

void members_close(members *self)
{
    if (!self)
        return;
    sql_close(self->db);
    free(self->map.nodes.items);
    pthread_mutex_destroy(&self->talking);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void members_tell_followed(members *self, int64_t position)
{
    self->followed = position;
    if (self->renewer)
        ticker_wake(self->renewer);
}

void members_tell_lag(members *self, int64_t lag_us)
{
    self->own_lag_us = lag_us;
}

void members_tell_deferral(members *self, bool is_wanted)
{
    self->wants_deferral = is_wanted;
}

int64_t members_longest_lag_us(members *self)
{
    return self->longest_lag_us;
}

bool members_want_deferral(members *self)
{
    return self->any_wants_deferral;
}

cluster_map members_map(members *self)
{
    pthread_mutex_lock(&self->lock);
    cluster_map copy = self->map;
    copy.nodes = (node_list){0};
    for (size_t i = 0; i < self->map.nodes.count; i++)
        array_push(&copy.nodes, self->map.nodes.items[i]);
    pthread_mutex_unlock(&self->lock);
    return copy;
}

int64_t members_holder(members *self, unsigned lease)
{
    pthread_mutex_lock(&self->lock);
    int64_t holder = self->map.leases[lease].holder;
    pthread_mutex_unlock(&self->lock);
    return holder;
}

call_result members_ask_holder(members *self, unsigned lease, int64_t patience_us, call_topic topic,
                               bytes request, buffer *answer, error *err)
{
    for (int64_t until_us = clock_boot_us() + patience_us;; clock_sleep_us(ASK_AGAIN_US)) {
        int64_t holder = members_holder(self, lease);
        call_result result = CALL_UNANSWERED;
        if (holder)
            result = calls_ask(self->links->calls, holder, topic, request, answer, err);
        else
            error_format(err, "no worker has taken it on");
        if (result != CALL_UNANSWERED || clock_boot_us() >= until_us)
            return result;
    }
}

void members_ask_all(members *self, unsigned roles, call_topic topic, bytes request,
                     void (*take)(void *context, bytes answer), void *context)
{
    cluster_map map = members_map(self);
    buffer answer = {0};
    for (size_t i = 0; i < map.nodes.count; i++)
        if (map.nodes.items[i].roles & roles && !map.nodes.items[i].has_expired &&
            calls_ask(self->links->calls, map.nodes.items[i].id, topic, request, &answer,
                      &(error){0}) == CALL_DONE)
            take(context, buffer_bytes(&answer));
    buffer_free(&answer);
    free(map.nodes.items);
}
