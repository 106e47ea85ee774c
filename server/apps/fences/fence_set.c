#include "server/apps/fences/fence_set.h"

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "server/apps/fences/box_index.h"

#include <ctype.h>
#include <pthread.h>

struct fence_set {
    size_t count;
    named_fence **fences;
    size_t slot_mask;
    named_fence **slots; /* by key; at most half are used */
    box_index *index;
    _Atomic size_t shares;
};

struct fence_shelf {
    pthread_rwlock_t lock;
    fence_set *current;
};

uint64_t fence_key(const char *name)
{
    char *folded = text_copy(name);
    for (char *at = folded; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    content_hash hash = hash_bytes(bytes_of_text(folded));
    free(folded);
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key; i++)
        key = key << 8 | hash.data[i];
    return key ? key : 1;
}

named_fence *named_fence_new(Saved__Fence *saved, int64_t changed_us, error *err)
{
    fence *area = fence_new(saved->outline, err);
    if (!area) {
        error_format_prefix(err, "the fence \"%s\"", saved->outline->name);
        saved__fence__free_unpacked(saved, NULL);
        return NULL;
    }
    const char *name = saved->outline->name;
    named_fence made = {fence_key(name),    area,  fence_rules_unset(), name,
                        fence_bounds(area), saved, changed_us,          1};
    for (size_t rule = 0; rule < MIN(saved->n_rules, RULE_COUNT); rule++)
        made.rules.of[rule] = saved->rules[rule];
    return memory_copy(&made, sizeof made);
}

void named_fence_return(named_fence *self)
{
    if (--self->shares > 0)
        return;
    fence_free(self->area);
    saved__fence__free_unpacked(self->saved, NULL);
    free(self);
}

static named_fence **slot_for(const fence_set *self, uint64_t key)
{
    size_t slot = key & self->slot_mask;
    while (self->slots[slot] && self->slots[slot]->key != key)
        slot = (slot + 1) & self->slot_mask;
    return &self->slots[slot];
}

fence_set *fence_set_new(named_fence *const *fences, size_t count)
{
    fence_set *self = memory_new(1, sizeof *self);
    self->shares = 1;
    self->count = count;
    self->fences = memory_new(count + 1, sizeof *self->fences);
    while (self->slot_mask < 2 * count)
        self->slot_mask = 2 * self->slot_mask + 1;
    self->slots = memory_new(self->slot_mask + 1, sizeof *self->slots);
    geo_box *boxes = memory_new(count + 1, sizeof *boxes);
    for (size_t i = 0; i < count; i++) {
        fences[i]->shares++;
        *slot_for(self, fences[i]->key) = self->fences[i] = fences[i];
        boxes[i] = fences[i]->bounds;
    }
    self->index = box_index_new(boxes, count);
    free(boxes);
    return self;
}

fence_set *fence_set_share(fence_set *self)
{
    self->shares++;
    return self;
}

void fence_set_return(fence_set *self)
{
    if (!self || --self->shares > 0)
        return;
    for (size_t i = 0; i < self->count; i++)
        named_fence_return(self->fences[i]);
    box_index_free(self->index);
    free(self->fences);
    free(self->slots);
    free(self);
}

named_fence *fence_set_at(const fence_set *self, size_t index)
{
    return index < self->count ? self->fences[index] : NULL;
}

named_fence *fence_set_find(const fence_set *self, uint64_t key)
{
    return *slot_for(self, key);
}

void fence_set_search(const fence_set *self, geo_box box,
                      void (*found)(void *context, size_t index), void *context)
{
    box_index_search(self->index, box, found, context);
}

fence_shelf *fence_shelf_new(void)
{
    fence_shelf *self = memory_new(1, sizeof *self);
    pthread_rwlock_init(&self->lock, NULL);
    self->current = fence_set_new(NULL, 0);
    return self;
}

void fence_shelf_free(fence_shelf *self)
{
    fence_set_return(self->current);
    pthread_rwlock_destroy(&self->lock);
    free(self);
}

void fence_shelf_replace(fence_shelf *self, fence_set *next)
{
    pthread_rwlock_wrlock(&self->lock);
    fence_set *old = self->current;
    self->current = next;
    pthread_rwlock_unlock(&self->lock);
    fence_set_return(old);
}

fence_set *fence_shelf_take(fence_shelf *self)
{
    fence_shelf_lock(self);
    fence_set *shared = fence_set_share(self->current);
    fence_shelf_unlock(self);
    return shared;
}

const fence_set *fence_shelf_lock(fence_shelf *self)
{
    pthread_rwlock_rdlock(&self->lock);
    return self->current;
}

void fence_shelf_unlock(fence_shelf *self)
{
    pthread_rwlock_unlock(&self->lock);
}
