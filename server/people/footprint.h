/* Where a driver's data lies: in the periods in which they had a vehicle, by assignment or by their
 * own duty_on, and in the events that name them. */
#pragma once

#include "server/store/history.h"
#include "server/store/registry/drivers.h"

/* Starts zeroed. */
typedef struct {
    assignment_list periods;    /* by vehicle and time, and apart */
    ARRAY(stored_event) events; /* those outside the periods; their keys alone */
    vehicle_list vehicles;      /* of both, each once */
    bool is_half_erased;        /* so some of the events are gone already */
} footprint;

/* History must be saved up to now. */
bool footprint_find(footprint *self, registry *fleet, history *store, const char *driver,
                    error *err);
void footprint_free(footprint *self);

/* Whether that driver had the vehicle at that time. An assignment wins over a duty_on. */
bool driver_had_vehicle(registry *fleet, history *store, const char *driver, uint32_t vehicle,
                        int64_t time_us);
