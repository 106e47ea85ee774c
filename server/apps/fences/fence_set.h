/* All fences at one moment, made ready to be searched. A set never changes, and lasts while anyone
 * has a share of it. Sets share the fences that they have in common. Safe from any thread.
 */
#pragma once

#include "common/geo/fence_edges.h"
#include "proto/stored_fence.pb-c.h"
#include "server/apps/fences/rules.h"

typedef struct {
    uint64_t key; /* of its name: see fence_key */
    fence *area;
    fence_rules rules;
    const char *name;
    geo_box bounds;
    Saved__Fence *saved;
    int64_t changed_us;
    _Atomic size_t shares;
} named_fence;

/* The same for either ASCII letter case, and never 0. */
uint64_t fence_key(const char *name);

/* Takes `saved`, which was unpacked, also where it fails. Gives the first share. */
named_fence *named_fence_new(Saved__Fence *saved, int64_t changed_us, error *err);
void named_fence_return(named_fence *self);

typedef struct fence_set fence_set;

/* Takes a share of each fence for itself, and keeps their order. Gives the first share. */
fence_set *fence_set_new(named_fence *const *fences, size_t count);
fence_set *fence_set_share(fence_set *self);
/* Takes NULL. */
void fence_set_return(fence_set *self);

/* NULL past the last, and for an unknown key. */
named_fence *fence_set_at(const fence_set *self, size_t index);
named_fence *fence_set_find(const fence_set *self, uint64_t key);

/* Calls `found` with the index of each fence whose bounds meet the box. */
void fence_set_search(const fence_set *self, geo_box box,
                      void (*found)(void *context, size_t index), void *context);

/* Holds the set that is in force. */
typedef struct fence_shelf fence_shelf;

/* With an empty set. */
fence_shelf *fence_shelf_new(void);
void fence_shelf_free(fence_shelf *self);

/* Takes the share. */
void fence_shelf_replace(fence_shelf *self, fence_set *next);
/* Gives a share. */
fence_set *fence_shelf_take(fence_shelf *self);
/* For a moment's use, at less cost. */
const fence_set *fence_shelf_lock(fence_shelf *self);
void fence_shelf_unlock(fence_shelf *self);
