/* A fleet's faults as the command line gives them, and the file that lists each one struck. */
#pragma once

#include "common/cli/options.h"
#include "tools/sim/fleet/connection.h"
#include "tools/sim/fleet/faults.h"
#include "tools/sim/output.h"

/* Starts with the first three. It must not move. */
typedef struct {
    word_list faults;
    const char *update;
    sim_output truth;

    fault_plan plan;
    const credentials *vehicles;
} fault_script;

bool fault_script_is_empty(const fault_script *self);
bool fault_script_read(fault_script *self, error *err);
/* Borrows the vehicles. */
bool fault_script_open(fault_script *self, const credentials *vehicles, error *err);
/* Safe on one that is not open. */
bool fault_script_close(fault_script *self, error *err);
void fault_script_free(fault_script *self);
