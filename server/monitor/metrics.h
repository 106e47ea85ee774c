/* The monitor's picture in Prometheus' text format. */
#pragma once

#include "common/base/buffer.h"
#include "server/monitor/assessor.h"

void monitor_put_metrics(const assessment *seen, buffer *out);
/* One series, whose name gets the prefix caravan_. */
void metrics_put(buffer *out, const char *name, const char *type, const char *help, double value);
