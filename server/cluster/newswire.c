#include "server/cluster/newswire.h"

#include "common/base/log.h"
#include "server/news.h"
#include "server/store/cluster/news.h"
#include "server/ticker.h"

#include <stdatomic.h>

#define LISTEN_US (200 * MILLISECOND_US)
#define REST_US (5 * MILLISECOND_US)
#define LOOK_AGAIN_US (20 * MILLISECOND_US)
#define PATIENCE_US (30 * SECOND_US)

struct newswire {
    const engines *links;
    members *members;
    news_follower *follow;
    void *context;
    ticker *listener;
    int64_t followed; /* the listener's own */
    _Atomic bool has_lost_news;
};

newswire *newswire_open(const engines *links, members *others)
{
    newswire made = {links, others, .followed = heads_get(links->heads, HEAD_NEWS).position};
    members_tell_followed(others, made.followed);
    return memory_copy(&made, sizeof made);
}

void newswire_close(newswire *self)
{
    free(self);
}

static int64_t append(newswire *self, int topic, int64_t value, error *err)
{
    sql *db = cluster_db_open(self->links->url, err);
    int64_t position = db ? news_append(db, &(news_item){0, self->links->node, topic, value}) : 0;
    if (!cluster_db_close(db, err)) {
        self->has_lost_news = true;
        return 0;
    }
    heads_advance(self->links->heads, HEAD_NEWS, position);
    return position;
}

int64_t newswire_post(newswire *self, int topic, int64_t value)
{
    return append(self, topic, value, &(error){0});
}

static bool follow_item(newswire *self, const news_item *item, error *err)
{
    if (item->position > self->followed + 1) /* too old to have been kept */
        return self->follow(self->context, NEWS_MISSED, 0, err);
    return item->node == self->links->node ||
           self->follow(self->context, item->topic, item->value, err);
}

static bool catch_up(newswire *self, error *err)
{
    news_list items = {0};
    sql *db = cluster_db_open(self->links->url, err);
    if (db)
        news_read(db, self->followed, &items);
    bool has_worked = cluster_db_close(db, err);
    for (size_t i = 0; has_worked && i < items.count; i++)
        if ((has_worked = follow_item(self, &items.items[i], err)))
            self->followed = items.items[i].position;
    free(items.items);
    members_tell_followed(self->members, self->followed);
    return has_worked;
}

static bool listen_once(void *context, error *err)
{
    newswire *self = context;
    heads_await(self->links->heads, HEAD_NEWS, self->followed, LISTEN_US);
    bool has_worked =
        (!atomic_exchange(&self->has_lost_news, false) || append(self, NEWS_MISSED, 0, err)) &&
        (heads_get(self->links->heads, HEAD_NEWS).position <= self->followed ||
         catch_up(self, err));
    if (!has_worked)
        clock_sleep_us(LISTEN_US);
    return has_worked;
}

void newswire_start(newswire *self, news_follower *follow, void *context)
{
    self->follow = follow;
    self->context = context;
    self->listener = ticker_start("news", REST_US, listen_once, self);
}

void newswire_stop(newswire *self)
{
    ticker_stop(self->listener);
    self->listener = NULL;
}

static bool all_have_followed(newswire *self, int64_t position)
{
    if (!members_refresh(self->members, &(error){0}))
        return false;
    cluster_map map = members_map(self->members);
    bool have_all = true;
    for (const node_row *at = map.nodes.items; at && at < map.nodes.items + map.nodes.count; at++)
        have_all &= at->id == self->links->node || at->has_expired || at->followed >= position;
    free(map.nodes.items);
    return have_all;
}

void newswire_await(newswire *self, int64_t position)
{
    int64_t until_us = clock_boot_us() + self->links->settings.lease_us + PATIENCE_US;
    while (position > 0 && !all_have_followed(self, position)) {
        if (clock_boot_us() >= until_us) {
            log_warning("a change is not yet in force on every node");
            return;
        }
        clock_sleep_us(LOOK_AGAIN_US);
    }
}
