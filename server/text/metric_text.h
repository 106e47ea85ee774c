/* Prometheus' text format. Names get the prefix caravan_. */
#pragma once

#include "common/base/buffer.h"

/* What goes before a metric's series. */
void metrics_put_heading(buffer *out, const char *name, const char *type, const char *help);
/* A metric with one series. */
void metrics_put(buffer *out, const char *name, const char *type, const char *help, double value);
