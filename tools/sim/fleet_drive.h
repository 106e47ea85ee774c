/* Runs a fleet for a person: writes the ground truth, ends early on Ctrl-C, and logs a summary. */
#pragma once

#include "tools/sim/fleet/fleet.h"

/* Sets the catalog, the witness and `stop` itself. `truth_path` may be NULL, or "-". */
bool fleet_drive(fleet_settings settings, const char *truth_path, error *err);
