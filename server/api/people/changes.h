/* What must follow a change that bears on drivers and settings. A false has been answered. */
#pragma once

#include "server/api/request.h"

/* After a setting has changed, or a vehicle was added or has changed its groups. */
bool people_refresh(request *call);

/* Unix seconds or ISO 8601; leaves `time_us` as it is where the value is absent or null. */
bool people_read_time(const json_t *value, int64_t *time_us, error *err);
/* Unix seconds, or null for an open end. */
json_t *people_time_json(int64_t time_us);
