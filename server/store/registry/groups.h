/* The groups. One exists for as long as a vehicle is in it. */
#pragma once

#include "common/base/memory.h"
#include "server/store/registry.h"

typedef struct {
    char name[NAME_SIZE];
    uint32_t vehicles;
} group_info;

typedef ARRAY(group_info) group_list;

/* Appends them all, by name. */
registry_result registry_list_groups(registry *self, group_list *groups, error *err);
