/* A fence as the API shows it. Each gives a new reference. */
#pragma once

#include "server/apps/fences/fence_set.h"

#include <jansson.h>

/* Its name, kind and the rules that are set. */
json_t *fence_json(const named_fence *shown);
/* A GeoJSON feature, with the shape as it was given. */
json_t *fence_feature_json(const named_fence *shown);
