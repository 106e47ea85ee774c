#include "server/query/book.h"

#include "common/agent_config/id_filter.h"
#include "server/store/registry/fences.h"

#include <pthread.h>
#include <strings.h>

#define refuse(result, ...) (error_format(__VA_ARGS__), result)

typedef struct {
    roster roster; /* first, so that a pointer to it is one to the whole */
    uint64_t key;
    query_edition *edition; /* that owns its queries */
    size_t holders;
} shared_roster;

struct query_book {
    registry *registry;
    pthread_mutex_t changing; /* held from a change's checks to its new edition */
    _Atomic uint64_t editions;

    pthread_mutex_t lock;
    query_edition *edition;
    ARRAY(shared_roster *) rosters;
    ARRAY(roster_entry) scratch;
};

query_book *query_book_open(registry *source, error *err)
{
    query_edition *first = edition_load(source, err);
    if (!first)
        return NULL;
    query_book *self = memory_copy(&(query_book){source, .edition = first}, sizeof *self);
    pthread_mutex_init(&self->changing, NULL);
    pthread_mutex_init(&self->lock, NULL);
    self->editions = 1;
    return self;
}

static void drop_unheld_rosters(query_book *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->rosters.count; i++) {
        shared_roster *next = self->rosters.items[i];
        if (next->holders > 0) {
            self->rosters.items[kept++] = next;
            continue;
        }
        roster_free(&next->roster);
        edition_return(next->edition);
        free(next);
    }
    self->rosters.count = kept;
}

void query_book_close(query_book *self)
{
    if (!self)
        return;
    drop_unheld_rosters(self);
    edition_return(self->edition);
    free(self->rosters.items);
    free(self->scratch.items);
    pthread_mutex_destroy(&self->changing);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

query_edition *query_book_edition(query_book *self)
{
    pthread_mutex_lock(&self->lock);
    query_edition *shared = edition_share(self->edition);
    pthread_mutex_unlock(&self->lock);
    return shared;
}

uint64_t query_book_revision(query_book *self)
{
    return self->editions + registry_revision(self->registry);
}

/* Fills the scratch list. Gives a key for its content. */
static uint64_t list_entries(query_book *self, uint32_t id)
{
    vehicle_info vehicle = {.id = id};
    if (self->edition->names_groups)
        registry_get_vehicle(self->registry, id, &vehicle, &(error){0});
    uint64_t key = 0;
    self->scratch.count = 0;
    for (size_t i = 0; i < self->edition->queries.count; i++) {
        const listed_query *listed = &self->edition->queries.items[i];
        if (listed->saved->is_paused || !query_is_for(listed->saved, &vehicle))
            continue;
        roster_entry entry = {listed->query, listed->saved->stays_on_server};
        array_push(&self->scratch, entry);
        key = key * UINT64_C(0x9E3779B97F4A7C15) + entry.query->tag + entry.stays_on_server;
    }
    return key;
}

static shared_roster *open_roster(query_book *self, uint64_t key)
{
    for (size_t i = 0; i < self->rosters.count; i++)
        if (self->rosters.items[i]->key == key)
            return self->rosters.items[i];
    shared_roster made = {roster_make(self->scratch.items, self->scratch.count), key,
                          edition_share(self->edition)};
    array_push(&self->rosters, memory_copy(&made, sizeof made));
    return self->rosters.items[self->rosters.count - 1];
}

const roster *query_book_take_roster(query_book *self, uint32_t vehicle)
{
    pthread_mutex_lock(&self->lock);
    uint64_t key = list_entries(self, vehicle);
    shared_roster *found = self->scratch.count > 0 ? open_roster(self, key) : NULL;
    if (found)
        found->holders++;
    pthread_mutex_unlock(&self->lock);
    return found ? &found->roster : NULL;
}

void query_book_return_roster(query_book *self, const roster *taken)
{
    if (!taken)
        return;
    pthread_mutex_lock(&self->lock);
    ((shared_roster *)taken)->holders--;
    pthread_mutex_unlock(&self->lock);
}

/* Puts what the register now holds in force, if the change was made. */
static registry_result end_change(query_book *self, registry_result result, error *err)
{
    query_edition *next = result == REGISTRY_OK ? edition_load(self->registry, err) : NULL;
    if (next) {
        pthread_mutex_lock(&self->lock);
        edition_return(self->edition);
        self->edition = next;
        self->editions++;
        drop_unheld_rosters(self);
        pthread_mutex_unlock(&self->lock);
    }
    pthread_mutex_unlock(&self->changing);
    return result == REGISTRY_OK && !next ? REGISTRY_FAILED : result;
}

bool query_book_reload(query_book *self, error *err)
{
    pthread_mutex_lock(&self->changing);
    return end_change(self, REGISTRY_OK, err) == REGISTRY_OK;
}

static registry_result check_query(query_book *self, const Wire__Query *definition,
                                   int64_t replaced_us, error *err)
{
    const listed_query *old = edition_find(self->edition, definition->name);
    if (old && !replaced_us)
        return refuse(REGISTRY_CONFLICT, err,
                      "there is a query \"%s\" already; change or remove it",
                      old->saved->definition->name);
    if (replaced_us != (old ? old->saved->changed_us : 0))
        return refuse(REGISTRY_CONFLICT, err, "someone else has just changed this query");
    if (!old && self->edition->queries.count >= BOOK_MAX_QUERIES)
        return refuse(REGISTRY_CONFLICT, err, "a server has at most %d queries", BOOK_MAX_QUERIES);
    id_filter ids;
    if (definition->capture && !id_filter_parse(definition->capture->ids, &ids, err)) {
        error_format_prefix(err, "the capture's ids");
        return REGISTRY_INVALID;
    }
    query *trial = NULL;
    registry_result result = query_compile(self->registry, definition, &trial, err);
    query_free(trial);
    return result;
}

registry_result query_book_put(query_book *self, const Saved__Query *saved, int64_t replaced_us,
                               error *err)
{
    pthread_mutex_lock(&self->changing);
    registry_result result = check_query(self, saved->definition, replaced_us, err);
    if (result == REGISTRY_OK)
        result = registry_put_query(self->registry, saved, err);
    return end_change(self, result, err);
}

registry_result query_book_remove(query_book *self, const char *name, error *err)
{
    pthread_mutex_lock(&self->changing);
    return end_change(self, registry_delete_query(self->registry, name, err), err);
}

registry_result query_book_put_fences(query_book *self, Saved__Fence *const *fences, size_t count,
                                      int64_t now_us, error *err)
{
    pthread_mutex_lock(&self->changing);
    return end_change(self, registry_put_fences(self->registry, fences, count, now_us, err), err);
}

static registry_result check_unused(const query_edition *edition, const char *name, error *err)
{
    for (size_t i = 0; i < edition->queries.count; i++) {
        const Wire__Query *definition = edition->queries.items[i].query->definition;
        for (size_t named = 0; named < definition->n_fences; named++)
            if (strcasecmp(definition->fences[named]->name, name) == 0)
                return refuse(REGISTRY_CONFLICT, err, "the query \"%s\" uses the fence \"%s\"",
                              definition->name, name);
    }
    return REGISTRY_OK;
}

registry_result query_book_remove_fence(query_book *self, const char *name, error *err)
{
    pthread_mutex_lock(&self->changing);
    registry_result result = check_unused(self->edition, name, err);
    if (result == REGISTRY_OK)
        result = registry_delete_fence(self->registry, name, err);
    return end_change(self, result, err);
}
