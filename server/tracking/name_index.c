#include "server/tracking/name_index.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <strings.h>

enum { SMALL_FLEET = 1000 };

#define REST_US (10 * SECOND_US)

typedef struct {
    name_list list;
    _Atomic size_t users;
} shared_list;

struct name_index {
    registry *source;
    pthread_mutex_t lock;
    shared_list *current;
    uint64_t revision;
    int64_t read_us;
};

name_index *name_index_new(registry *source)
{
    name_index *self = memory_new(1, sizeof *self);
    self->source = source;
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void name_list_return(const name_list *taken)
{
    shared_list *shared = (shared_list *)taken;
    if (!shared || --shared->users > 0)
        return;
    for (size_t i = 0; i < taken->by_id.count; i++)
        free(taken->by_id.items[i].name);
    free(taken->by_id.items);
    free(taken->in_order.items);
    free(shared);
}

void name_index_free(name_index *self)
{
    if (!self)
        return;
    name_list_return((name_list *)self->current);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static const char *next_text(const char *text)
{
    return text + strlen(text) + 1;
}

static void add_vehicle(void *context, const vehicle_info *vehicle)
{
    name_list *list = context;
    buffer block = {0};
    const char *const details[] = {vehicle->name, vehicle->plate, vehicle->vin, vehicle->model};
    for (size_t i = 0; i < COUNT_OF(details) + vehicle->group_count; i++) {
        const char *text =
            i < COUNT_OF(details) ? details[i] : vehicle->groups[i - COUNT_OF(details)];
        buffer_append(&block, text, strlen(text) + 1);
    }
    vehicle_names names = {memory_copy(block.data, block.size + 1)};
    buffer_free(&block);
    names.plate = next_text(names.name);
    names.vin = next_text(names.plate);
    names.model = next_text(names.vin);
    names.groups = next_text(names.model);
    while (list->by_id.count <= vehicle->id)
        array_push(&list->by_id, (vehicle_names){0});
    vehicle_names *place = &list->by_id.items[vehicle->id];
    if (!place->name) /* else it was renamed meanwhile */
        array_push(&list->in_order, vehicle->id);
    free(place->name);
    *place = names;
}

static shared_list *read_list(registry *source, error *err)
{
    shared_list *made = memory_new(1, sizeof *made);
    made->users = 1;
    if (registry_walk_vehicles(source, add_vehicle, &made->list, err) == REGISTRY_OK)
        return made;
    name_list_return(&made->list);
    return NULL;
}

const name_list *name_index_take(name_index *self, int64_t steady_us, error *err)
{
    pthread_mutex_lock(&self->lock);
    uint64_t revision = registry_revision(self->source);
    if (!self->current ||
        (revision != self->revision && (self->current->list.in_order.count <= SMALL_FLEET ||
                                        steady_us - self->read_us >= REST_US))) {
        name_list_return((name_list *)self->current);
        self->current = read_list(self->source, err);
        self->revision = revision;
        self->read_us = steady_us;
    }
    shared_list *taken = self->current;
    if (taken)
        taken->users++;
    pthread_mutex_unlock(&self->lock);
    return (name_list *)taken;
}

const vehicle_names *name_list_get(const name_list *self, uint32_t vehicle)
{
    bool is_known = vehicle < self->by_id.count && self->by_id.items[vehicle].name;
    return is_known ? &self->by_id.items[vehicle] : NULL;
}

bool name_list_in_group(const name_list *self, uint32_t vehicle, const char *group)
{
    const vehicle_names *names = name_list_get(self, vehicle);
    for (const char *next = names ? names->groups : ""; *next; next = next_text(next))
        if (strcasecmp(next, group) == 0)
            return true;
    return false;
}
