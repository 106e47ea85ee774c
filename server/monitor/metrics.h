/* The monitor's picture in Prometheus' text format. */
#pragma once

#include "common/base/buffer.h"
#include "server/monitor/assessor.h"

void monitor_put_metrics(const assessment *seen, buffer *out);
