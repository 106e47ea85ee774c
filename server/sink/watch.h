/* The state of sinks and notification rules, for operators. */
#pragma once

#include "server/services.h"

#include <jansson.h>

/* In Prometheus' text format, a series for each. */
void sinks_put_metrics(sink_office *self, buffer *out);
/* Appends a sentence to the array for each one that is failing. */
void sinks_put_warnings(sink_office *self, json_t *warnings);
