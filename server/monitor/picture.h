/* The monitor's picture as the API gives it; openapi/monitor.json describes it. */
#pragma once

#include "server/monitor/assessor.h"
#include "server/stream/stream.h"

#include <jansson.h>

extern const char *const PART_KIND_NAMES[];

/* NaN for a stage that has had no turn. */
double heartbeat_age_s(const assessment *seen, const stage_view *stage);

json_t *monitor_picture(const assessment *seen, const stream_status *storage);
/* Appends a sentence for each open alert that nothing else warns of. */
void monitor_put_warnings(const assessment *seen, json_t *warnings);
