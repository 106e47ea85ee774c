/* Reads the server's parts for the monitor. A new stage is a pulse and a row here. */
#pragma once

#include "server/monitor/observation.h"
#include "server/services.h"

/* All but the sinks. `now` holds the last observation, or zeros. Waits for nothing. */
void observe_server(const services *parts, observation *now);

typedef ARRAY(stage_reading) sink_readings;

/* Appends those that are not paused. May wait for one that is being stopped, or for the feed. */
void read_sinks(const services *parts, sink_readings *readings);
/* Adds as many as there is room for. */
void observe_sinks(const sink_readings *readings, observation *now);
