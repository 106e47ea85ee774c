/* Picks vehicles out of a fleet table, and counts them. */
#pragma once

#include "server/apps/environment.h"
#include "server/store/registry/tokens.h"
#include "server/tracking/fleet_table.h"
#include "server/tracking/name_index.h"

/* The fleet at one time. All is borrowed. */
typedef struct {
    fleet_table *table;
    int64_t time_us;
    const name_list *names;
    const app_directory *directory;
} fleet_moment;

/* As fleet_table_get, with the driver who is assigned at that moment: a parked vehicle changes
 * hands without a word. An `errand` costs two look-ups in the register. */
whereabouts fleet_moment_get(const fleet_moment *self, uint32_t vehicle, vehicle_errand *errand);

/* Zeroed, it lets all pass. */
typedef struct {
    const char *search;   /* part of a name, plate, VIN, model or driver */
    vehicle_set assigned; /* at least those whose assigned driver the search finds */
    unsigned statuses;    /* a bit for each fleet_status */
} census_filter;

typedef struct {
    whereabouts_list rows; /* the caller frees them */
    /* Whatever the filter's statuses. */
    uint32_t count, free_count, by_status[STATUS_COUNT];
} census;

/* Of these vehicles, in their order. All are in the moment's names. */
census census_take(const fleet_moment *fleet, const uint32_t *vehicles, size_t count,
                   const census_filter *filter);
