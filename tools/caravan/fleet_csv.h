/* Reads a fleet's vehicles from a CSV file; docs/fleet.md gives its form. */
#pragma once

#include "common/base/memory.h"

#include <jansson.h>

typedef struct {
    json_t *vehicles;    /* as the API enrols them */
    ARRAY(size_t) lines; /* where each stands */
} fleet_csv;

/* Free `fleet` whatever the result. */
bool fleet_csv_read(const char *path, const char *encoding, fleet_csv *fleet, error *err);
void fleet_csv_free(fleet_csv *self);

/* Appends the names in "north, vans; night" to a JSON array. False unless they are UTF-8. */
bool append_groups(json_t *groups, const char *text);
