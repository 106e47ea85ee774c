/* A drive's incidents, from the command line: the cues that it stages, and the file of the truth.
 */
#pragma once

#include "common/cli/options.h"
#include "tools/sim/model/incidents.h"
#include "tools/sim/output.h"

enum { SCRIPT_MAX_CUES = 1000 };

/* Starts zeroed. The options fill in `plan.by_chance`, `stages` and `truth.path`. */
typedef struct {
    incident_plan plan;
    word_list stages; /* each N:KIND@TIME */
    sim_output truth;
    const char *prefix;
    int64_t start_us;
    incident_cue cues[SCRIPT_MAX_CUES];
} incident_script;

bool incident_script_read(incident_script *self, uint32_t vehicle_count, error *err);
/* The truth's vehicles are PREFIX-N, and its times count from `start_us`. */
bool incident_script_open(incident_script *self, const char *prefix, int64_t start_us, error *err);
bool incident_script_close(incident_script *self, error *err);
