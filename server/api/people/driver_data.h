/* What the export and the erasure of a driver's data start from. */
#pragma once

#include "server/api/request.h"
#include "server/people/footprint.h"

/* Starts zeroed. */
typedef struct {
    const char *name;
    driver_info driver; /* empty for one that only events name */
    footprint found;
    history *store;
} driver_data;

/* Reads {driver}, once history has all that was acknowledged. A false has been answered. */
bool driver_data_open(driver_data *self, request *call);
void driver_data_close(driver_data *self);
