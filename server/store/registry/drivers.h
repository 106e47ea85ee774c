/* Drivers, and who had which vehicle when. Names match in either ASCII letter case. */
#pragma once

#include "common/base/memory.h"
#include "server/store/registry/tokens.h"

enum { MAX_DRIVERS = 500000 };

/* The end of a period that has none. */
#define OPEN_END_US INT64_MAX

typedef struct {
    char name[NAME_SIZE], contact[DETAIL_SIZE], note[DETAIL_SIZE];
} driver_info;

typedef ARRAY(driver_info) driver_list;

/* Adds the driver, or changes what is not NULL. */
registry_result registry_put_driver(registry *self, const char *name, const char *contact,
                                    const char *note, error *err);
registry_result registry_find_driver(registry *self, const char *name, driver_info *driver,
                                     error *err);
/* Appends up to `limit`, by name. */
registry_result registry_list_drivers(registry *self, const char *after, size_t limit,
                                      driver_list *drivers, error *err);

typedef struct {
    uint32_t vehicle;
    int64_t from_us, to_us; /* `to_us` is not included */
    char driver[NAME_SIZE]; /* "" for nobody */
} assignment;

typedef ARRAY(assignment) assignment_list;

/* A vehicle has one driver at a time, so each in turn replaces what it overlaps. Drivers who are
 * new are added, and appended to `added`. Where one is refused, none is made, and `*refused` is its
 * index. */
registry_result registry_assign(registry *self, const assignment *list, size_t count,
                                driver_list *added, size_t *refused, error *err);

/* Appends up to `limit` of those that overlap the period of `like`, by vehicle and time. A vehicle
 * of 0 and an empty driver stand for any. */
registry_result registry_list_assignments(registry *self, const assignment *like, size_t limit,
                                          assignment_list *found, error *err);
/* The vehicle's assignment at that time, or the time until its next, with nobody. */
registry_result registry_assignment_at(registry *self, uint32_t vehicle, int64_t time_us,
                                       assignment *found, error *err);
/* Adds the vehicles that are then assigned to a driver with `part` in their name. Where that has a
 * % or _, it may add more. */
registry_result registry_search_assignments(registry *self, const char *part, int64_t time_us,
                                            vehicle_set *found, error *err);

/* Erasing a driver destroys what tells where their data lies, so the register keeps that until the
 * end, for an erasure that has to be repeated. An empty period only names its vehicle. */

/* Notes the periods, and deletes the driver's assignments and driver's tokens. */
registry_result registry_begin_erasure(registry *self, const char *name,
                                       const assignment_list *periods, error *err);
/* Appends what was noted. */
registry_result registry_list_erasure(registry *self, const char *name, assignment_list *periods,
                                      error *err);
/* Deletes the driver, blanks the lines of the log of changes that name them, and leaves no copy in
 * the files. */
registry_result registry_end_erasure(registry *self, const char *name, error *err);
