/* Data quality as the API spells it. Each gives a new reference. */
#pragma once

#include "server/store/registry.h"
#include "server/stream/quality/summary.h"

#include <jansson.h>

json_t *quality_row_json(registry *vehicles, const summary_query *query, const summary_row *row);
/* Those that touch the stretch. A failure sticks to the store. */
json_t *quality_alerts_json(history *store, int64_t from_us, int64_t to_us);
