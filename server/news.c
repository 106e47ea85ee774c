#include "server/news.h"

#include "server/cluster/cluster.h"
#include "server/demand/board.h"
#include "server/fence/book.h"
#include "server/learning/learners.h"
#include "server/people/withholding.h"
#include "server/query/book.h"
#include "server/stream/access.h"

static bool follow_orders(const services *parts, uint32_t vehicle)
{
    if (parts->ingest)
        ingest_refresh(parts->ingest, vehicle);
    return true;
}

static void follow_key(void *parts, const vehicle_info *vehicle)
{
    if (vehicle->key_generation != 1) /* else no key of it was ever withdrawn */
        follow_orders(parts, vehicle->id);
}

static bool follow_keys(const services *parts, error *err)
{
    return registry_walk_vehicles(parts->registry, follow_key, (void *)parts, err) == REGISTRY_OK &&
           follow_orders(parts, EVERY_VEHICLE);
}

static bool follow_catalogs(const services *parts, error *err)
{
    history *store = stream_connect(parts->stream, err);
    bool is_read = store && shelf_refresh(stream_catalogs(parts->stream), store, err);
    history_close(store);
    return is_read;
}

static bool follow_all(const services *parts, error *err)
{
    directory_touch(parts->people);
    order_news_tell(demand_board_news(parts->demand), 0);
    return fence_book_reload(parts->fences, err) && query_book_reload(parts->queries, err) &&
           directory_reload(parts->people, err) && withholding_update(parts->withholding, err) &&
           follow_catalogs(parts, err);
}

bool news_follow(const services *parts, int topic, int64_t value, error *err)
{
    switch (topic) {
    case NEWS_ORDERS:
        return follow_orders(parts, (uint32_t)value);
    case NEWS_QUERIES:
        return query_book_reload(parts->queries, err) && follow_orders(parts, EVERY_VEHICLE);
    case NEWS_FENCES:
        return fence_book_reload(parts->fences, err);
    case NEWS_SETTINGS:
        return directory_reload(parts->people, err) && withholding_update(parts->withholding, err);
    case NEWS_ASSIGNMENTS:
        directory_touch(parts->people);
        return true;
    case NEWS_CATALOGS:
        return follow_catalogs(parts, err);
    case NEWS_DEMAND:
        order_news_tell(demand_board_news(parts->demand), value);
        return true;
    case NEWS_ERASURE:
        return learners_forget(parts->learners, (uint32_t)value, err);
    case NEWS_NODE_DIED:
        return follow_all(parts, err);
    case NEWS_MISSED:
        return follow_all(parts, err) && follow_keys(parts, err);
    default:
        return true;
    }
}

bool news_announce(const services *parts, news_topic topic, int64_t value, error *err)
{
    bool is_followed = news_follow(parts, topic, value, err);
    if (parts->cluster)
        cluster_spread(parts->cluster, topic, value);
    return is_followed;
}

void news_announce_orders(const services *parts, uint32_t vehicle)
{
    news_announce(parts, NEWS_ORDERS, vehicle, &(error){0});
}

void news_announce_assignments(const services *parts)
{
    news_announce(parts, NEWS_ASSIGNMENTS, 0, &(error){0});
}
