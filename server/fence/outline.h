/* What GEOS works out for a fence, once: its outline, and a point inside it. */
#pragma once

#include "common/base/error.h"
#include "common/geo/globe.h"
#include "proto/stored_fence.pb-c.h"

enum { OUTLINE_MAX_LENGTH_KM = 20000, OUTLINE_MAX_LATITUDE = 88 };

/* Gives a circle or corridor its outline: the polygons round all within `reach_m` of its paths. */
bool outline_draw(Saved__Fence *fence, double reach_m, error *err);

/* A point well inside the largest of its polygons. */
geo_place outline_centre(const Wire__Fence *outline);
