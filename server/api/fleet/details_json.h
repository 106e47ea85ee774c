/* Reads a vehicle's details from a request. */
#pragma once

#include "server/store/registry/enrolment.h"

#include <jansson.h>

/* `details` borrows from `object`. */
bool details_from_json(json_t *object, vehicle_details *details, error *err);
