/* A vehicle as the API shows it. Each gives a new reference. */
#pragma once

#include "server/services.h"

#include <jansson.h>

/* What the register holds, and the state of its link. */
json_t *vehicle_json(const services *parts, const vehicle_info *vehicle);
/* That, with its config, capture, health and every counter. */
json_t *vehicle_status_json(const services *parts, const vehicle_info *vehicle);
