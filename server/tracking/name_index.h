/* The register's names, details and groups in memory, for answers about a whole fleet. Safe from
 * any thread. With over 1,000 vehicles, it follows changes at most every 10 s.
 */
#pragma once

#include "common/base/memory.h"
#include "server/store/registry.h"

typedef struct {
    /* All lie in one block, which starts at `name`. */
    char *name;
    const char *plate, *vin, *model;
    const char *groups; /* one text after the other, up to an empty one */
} vehicle_names;

/* It never changes. */
typedef struct {
    ARRAY(vehicle_names) by_id; /* zeroed where there is no vehicle */
    ARRAY(uint32_t) in_order;   /* of their names */
} name_list;

typedef struct name_index name_index;

/* Borrows the register. Free it after the last list is returned. */
name_index *name_index_new(registry *source);
void name_index_free(name_index *self);

/* A share of the current list, or NULL. `steady_us` never steps. */
const name_list *name_index_take(name_index *self, int64_t steady_us, error *err);
/* Takes NULL. */
void name_list_return(const name_list *taken);

/* NULL for a vehicle that it does not know yet. */
const vehicle_names *name_list_get(const name_list *self, uint32_t vehicle);
bool name_list_in_group(const name_list *self, uint32_t vehicle, const char *group);
