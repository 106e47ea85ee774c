/* The register: vehicles, their keys, and the API's tokens. Safe from any thread.
 *
 * A change is synced before its call returns, and happens wholly or not at all. Reads never wait
 * for a change. Nothing here shows which database is behind it. This header has the look-ups that
 * everyone needs; those in registry/ have the rest.
 */
#pragma once

#include "common/base/hash.h"
#include "common/record/limits.h"

typedef struct registry registry;

/* All but the first come with an error's text. */
typedef enum {
    REGISTRY_OK,
    REGISTRY_NOT_FOUND,
    REGISTRY_INVALID,  /* the request is wrong in itself */
    REGISTRY_CONFLICT, /* it does not fit what is there */
    REGISTRY_FAILED,   /* the database failed */
} registry_result;

/* See location.h. */
registry *registry_open(const char *location, error *err);
void registry_close(registry *self);

/* Grows with every change but notes and the log, so that a cache of names can tell when it is
 * stale. Another process's change shows within a quarter of a second. */
uint64_t registry_revision(registry *self);
/* Makes it show at once. */
void registry_catch_up(registry *self);

enum { NAME_SIZE = VEHICLE_NAME_MAX_LENGTH + 1, DETAIL_SIZE = 101, VEHICLE_MAX_GROUPS = 16 };

/* All text is UTF-8 without control characters. */
typedef struct {
    uint32_t id; /* from 1, without holes; never changes */
    char name[NAME_SIZE];
    char plate[DETAIL_SIZE], vin[DETAIL_SIZE], model[DETAIL_SIZE];
    char groups[VEHICLE_MAX_GROUPS][NAME_SIZE]; /* sorted */
    size_t group_count;
    int64_t enrolled_us;
    uint32_t key_generation;      /* 0 once revoked */
    uint32_t next_key_generation; /* 0 unless a rotation is under way */
} vehicle_info;

/* Names match in either ASCII letter case. */
registry_result registry_find_vehicle(registry *self, const char *name, vehicle_info *vehicle,
                                      error *err);
registry_result registry_get_vehicle(registry *self, uint32_t id, vehicle_info *vehicle,
                                     error *err);
/* The first vehicle whose name sorts after `after`, in `group` unless that is NULL. To walk them
 * all, start with a zeroed `vehicle` and pass its own name, until REGISTRY_NOT_FOUND. */
registry_result registry_next_vehicle(registry *self, const char *after, const char *group,
                                      vehicle_info *vehicle, error *err);

typedef void vehicle_taker(void *context, const vehicle_info *vehicle);

/* All of them, by name, and much faster. `take` may use the register. */
registry_result registry_walk_vehicles(registry *self, vehicle_taker *take, void *context,
                                       error *err);

uint32_t registry_count_vehicles(registry *self);
