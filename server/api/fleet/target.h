/* The vehicles that an order is for: one, a group, or all. As request.h's helpers, these have
 * answered where they give false. */
#pragma once

#include "server/api/request.h"
#include "server/store/registry/configs.h"

/* As they came; `all` is an int for json_unpack. */
typedef struct {
    const char *vehicle, *group;
    int all;
} target_fields;

typedef ARRAY(uint32_t) id_list;

bool request_target(request *call, const target_fields *fields, config_target *target);
/* Appends those that are not revoked, and refuses a target that has none. */
bool request_target_vehicles(request *call, const config_target *target, id_list *vehicles);
