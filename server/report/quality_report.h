/* The daily report on data quality, from the counts that have been saved. Safe from any thread. */
#pragma once

#include "server/services.h"

#include <jansson.h>

/* A new reference, or NULL. It covers the hours that start within the stretch. */
json_t *quality_report_json(const services *parts, int64_t from_us, int64_t to_us, error *err);
/* Appends the same for people. */
bool quality_report_text(const services *parts, int64_t from_us, int64_t to_us, buffer *out,
                         error *err);
