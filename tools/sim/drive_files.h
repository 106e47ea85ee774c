/* Writes one simulated vehicle's drive as files: a candump log, its DBC, and every value in it. */
#pragma once

#include "common/base/error.h"
#include "tools/sim/model/incidents.h"

#include <stdint.h>

typedef struct {
    uint64_t seed;
    int64_t start_us, duration_us;
    const char *log, *dbc, *truth; /* each may be NULL, or "-" */
    const incident_plan *incidents;
} drive_files;

bool drive_files_write(const drive_files *files, error *err);
