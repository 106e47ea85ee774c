#include "server/store/postgres/pool.h"

#include "common/base/memory.h"
#include "common/base/wait.h"
#include "server/store/postgres/engine.h"

#include <string.h>

#define PATIENCE_US (10 * SECOND_US)
/* Of the idle ones past POOL_MAX_IDLE: a burst may come again. */
#define LINGER_US (10 * SECOND_US)

typedef struct {
    char *key;
    sql *db; /* NULL while it connects */
    bool is_lent;
    int64_t returned_us;
} member;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    ARRAY(member *) members; /* the one returned last comes last */
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static member *take_out(size_t index)
{
    member **items = pool.members.items, *taken = items[index];
    memmove(items + index, items + index + 1, (--pool.members.count - index) * sizeof *items);
    return taken;
}

static void discard(member *gone)
{
    if (gone->db)
        postgres_free(gone->db);
    free(gone->key);
    free(gone);
}

static void take_back(sql *db)
{
    pthread_mutex_lock(&pool.lock);
    size_t index = 0;
    while (pool.members.items[index]->db != db)
        index++;
    member *returned = take_out(index);
    returned->is_lent = false;
    int64_t now_us = returned->returned_us = clock_boot_us();
    array_push(&pool.members, returned);
    for (size_t i = pool.members.count, idle = 0; i-- > 0;)
        if (!pool.members.items[i]->is_lent && ++idle > POOL_MAX_IDLE &&
            now_us - pool.members.items[i]->returned_us >= LINGER_US)
            discard(take_out(i));
    pthread_cond_broadcast(&pool.returned);
    pthread_mutex_unlock(&pool.lock);
}

/* An idle one, or a place for a new one. */
static member *claim(const char *key)
{
    size_t lent = 0;
    for (size_t i = pool.members.count; i-- > 0;) {
        member *next = pool.members.items[i];
        if (strcmp(next->key, key) != 0)
            continue;
        if (!next->is_lent) {
            next->is_lent = true;
            return next;
        }
        lent++;
    }
    if (lent == POOL_MAX_LENT)
        return NULL;
    member *place = memory_copy(&(member){text_copy(key), NULL, true}, sizeof *place);
    array_push(&pool.members, place);
    return place;
}

static void fill(member *place, sql *db)
{
    pthread_mutex_lock(&pool.lock);
    place->db = db;
    if (!db) {
        size_t index = 0;
        while (pool.members.items[index] != place)
            index++;
        discard(take_out(index));
        pthread_cond_broadcast(&pool.returned);
    }
    pthread_mutex_unlock(&pool.lock);
}

sql *pool_borrow(const char *url, const char *store, const sql_format *format, error *err)
{
    char *key = text_format("%s %s", store, url);
    int64_t deadline_us = clock_boot_us() + PATIENCE_US;
    member *place = NULL;
    pthread_mutex_lock(&pool.lock);
    while (!(place = claim(key)) && clock_boot_us() < deadline_us)
        wait_on(&pool.returned, &pool.lock, SECOND_US);
    pthread_mutex_unlock(&pool.lock);
    free(key);
    if (!place) {
        error_format(err, "all %d connections to the %s are in use; try again later", POOL_MAX_LENT,
                     format->name);
        return NULL;
    }
    if (place->db)
        return place->db;
    sql *db = postgres_open(url, store, format, take_back, err);
    fill(place, db);
    return db;
}
