/* JSON values as the API and the sinks spell them. Each gives a new reference. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* For text that may not be UTF-8; its bytes over 127 then become '?'. */
json_t *json_text(const char *text);
/* Whole Unix seconds, or null for 0. */
json_t *json_time(int64_t time_us);
json_t *json_count(uint64_t count);
/* Rounded; null where it is not finite. */
json_t *json_figure(double value, int decimals);
