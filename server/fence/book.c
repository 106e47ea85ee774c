#include "server/fence/book.h"

#include "server/store/registry/fences.h"

#include <pthread.h>

struct fence_book {
    registry *registry;
    fence_shelf *shelf;
    pthread_mutex_t reloading;
};

typedef ARRAY(named_fence *) fence_list;

fence_book *fence_book_open(registry *source, error *err)
{
    fence_book *self = memory_copy(&(fence_book){source, fence_shelf_new()}, sizeof *self);
    pthread_mutex_init(&self->reloading, NULL);
    if (fence_book_reload(self, err))
        return self;
    fence_book_close(self);
    return NULL;
}

void fence_book_close(fence_book *self)
{
    if (!self)
        return;
    fence_shelf_free(self->shelf);
    pthread_mutex_destroy(&self->reloading);
    free(self);
}

fence_shelf *fence_book_shelf(const fence_book *self)
{
    return self->shelf;
}

/* Appends a share of it, unless it has just been removed. */
static bool load_fence(registry *source, const fence_set *old, const fence_info *info,
                       fence_list *fences, error *err)
{
    named_fence *found = fence_set_find(old, fence_key(info->name));
    if (found && found->changed_us == info->changed_us) {
        found->shares++;
    } else {
        Saved__Fence *saved = NULL;
        registry_result result = registry_get_fence(source, info->name, &saved, err);
        if (result != REGISTRY_OK)
            return result == REGISTRY_NOT_FOUND;
        found = named_fence_new(saved, info->changed_us, err);
    }
    if (found)
        array_push(fences, found);
    return found != NULL;
}

bool fence_book_reload(fence_book *self, error *err)
{
    pthread_mutex_lock(&self->reloading);
    fence_set *old = fence_shelf_take(self->shelf);
    fence_info_list listed = {0};
    fence_list fences = {0};
    bool ok = registry_list_fences(self->registry, &listed, err) == REGISTRY_OK;
    for (size_t i = 0; ok && i < listed.count; i++)
        ok = load_fence(self->registry, old, &listed.items[i], &fences, err);
    if (ok)
        fence_shelf_replace(self->shelf, fence_set_new(fences.items, fences.count));
    pthread_mutex_unlock(&self->reloading);
    for (size_t i = 0; i < fences.count; i++)
        named_fence_return(fences.items[i]);
    fence_set_return(old);
    free(fences.items);
    free(listed.items);
    return ok;
}
