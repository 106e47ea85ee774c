/* The server keeps parts of its stores in memory. Whoever changes one of those announces it here,
 * so that the copies follow: this server's, and in a cluster every node's. Safe from any thread.
 */
#pragma once

#include "server/services.h"

/* Between nodes: never renumbered. */
typedef enum {
    NEWS_REGISTER, /* any change to it; all other news implies this */
    NEWS_ORDERS,   /* the keys or orders of the vehicle `value`, or the orders of EVERY_VEHICLE */
    NEWS_QUERIES,  /* or the fences that they name */
    NEWS_FENCES,
    NEWS_SETTINGS,    /* or a vehicle's groups */
    NEWS_ASSIGNMENTS, /* of drivers */
    NEWS_CATALOGS,
    NEWS_DEMAND,    /* orders from the time `value` on */
    NEWS_ERASURE,   /* of the vehicle `value` */
    NEWS_NODE_DIED, /* perhaps amid a change */
    NEWS_MISSED,    /* any news may be missing */
} news_topic;

/* Returns once every node has followed. Fails where this one cannot; the others keep trying. */
bool news_announce(const services *parts, news_topic topic, int64_t value, error *err);
/* The same, for the topics that cannot fail. */
void news_announce_orders(const services *parts, uint32_t vehicle);
void news_announce_assignments(const services *parts);

/* Brings this server's copies up to date. Passes over topics that it does not know. */
bool news_follow(const services *parts, int topic, int64_t value, error *err);
