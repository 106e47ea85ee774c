/* The vehicles that a request about the fleet's whereabouts asks for, and their JSON. */
#pragma once

#include "server/api/request.h"
#include "server/tracking/census.h"

/* Starts zeroed, and ends with fleet_query_close. A false has been answered. */
typedef struct {
    fleet_moment moment;
    census found; /* by name */
    fleet_table *past;
} fleet_query;

/* Reads group, status, search, at and fresh. Finds only what the token reaches. */
bool fleet_query_open(fleet_query *self, request *call);
/* Reads at and fresh. Its moment has no names. */
bool fleet_query_open_one(fleet_query *self, request *call, uint32_t vehicle);
void fleet_query_close(fleet_query *self);

/* Drops from the rows those that have no position. */
void fleet_query_keep_placed(fleet_query *self);

/* New references. */
json_t *tracking_json(const fleet_moment *fleet, uint32_t vehicle, const vehicle_names *names);
json_t *fleet_totals_json(const census *found);
