/* The machine, as /proc shows it. What cannot be read stays 0. */
#pragma once

#include "server/monitor/observation.h"

host_reading host_read(void);
