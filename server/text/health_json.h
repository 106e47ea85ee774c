/* A gateway's health, as the API and the stream show it. */
#pragma once

#include "proto/record.pb-c.h"

#include <jansson.h>

/* A health report, without its counters; null for none. A new reference. */
json_t *health_json(const Wire__Health *health, int64_t time_us);
