/* Adds vehicles to the register, and edits them. */
#pragma once

#include "server/store/registry.h"

/* UTF-8. What is NULL stays as it is. */
typedef struct {
    const char *name, *plate, *vin, *model;
    bool has_groups; /* these then replace the vehicle's */
    const char *groups[VEHICLE_MAX_GROUPS];
    size_t group_count;
} vehicle_details;

typedef enum { ENROLLED_CREATED, ENROLLED_UPDATED, ENROLLED_UNCHANGED } enrolment_outcome;

typedef struct {
    vehicle_details details; /* with a name */
    /* The results. */
    uint32_t id;
    enrolment_outcome outcome;
} enrolment;

/* Gives each new name an id and a key, and updates the details of the others, whose keys stay as
 * they are, revoked or not. Where one is refused, none is enrolled, and `*refused` is its index. */
registry_result registry_enrol(registry *self, enrolment *list, size_t count, int64_t now_us,
                               size_t *refused, error *err);

/* A new name leaves the id and the keys as they are. */
registry_result registry_edit_vehicle(registry *self, uint32_t vehicle,
                                      const vehicle_details *details, error *err);
