/* Fences. Names match in either ASCII letter case. Change them through server/query/book.h. */
#pragma once

#include "common/query/expression.h"
#include "proto/stored_fence.pb-c.h"
#include "server/store/registry.h"

enum {
    REGISTRY_MAX_FENCES = 100000,
    REGISTRY_MAX_FENCE_POINTS = 10000000,
    REGISTRY_MAX_ZONES = 1000
};

typedef struct {
    char name[EXPRESSION_MAX_NAME + 1];
    int64_t changed_us;
} fence_info;

typedef ARRAY(fence_info) fence_info_list;

/* Adds them, or replaces those of their names. */
registry_result registry_put_fences(registry *self, Saved__Fence *const *fences, size_t count,
                                    int64_t now_us, error *err);
registry_result registry_delete_fence(registry *self, const char *name, error *err);
/* Free it with saved__fence__free_unpacked. It has an outline. */
registry_result registry_get_fence(registry *self, const char *name, Saved__Fence **saved,
                                   error *err);
/* Appends them all, by name. */
registry_result registry_list_fences(registry *self, fence_info_list *fences, error *err);
