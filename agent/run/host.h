/* What the agent asks of the system that it runs on, and tells it. */
#pragma once

#include "common/agent_config/agent_config.h"

#include <stdbool.h>
#include <stdint.h>

/* The same for as long as clock_boot_us counts on; never 0. */
uint64_t host_boot_id(void);
/* NTP or the like keeps the system's clock right. */
bool host_clock_is_synchronized(void);

/* From then on, SIGINT and SIGTERM only make host_wants_stop true, and end waits. */
void host_catch_signals(void);
bool host_wants_stop(void);

/* Tells systemd, where it listens, that the agent is ready and not stuck. */
void host_report_alive(int64_t now_us);

/* The supply's. NaN where no file is set, or with an error where it cannot be read. */
double host_read_volts(const power_settings *power, error *err);
