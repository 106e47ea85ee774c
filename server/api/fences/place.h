/* A place on the globe, as a request names it. */
#pragma once

#include "common/geo/globe.h"
#include "server/api/request.h"

/* The parameters lat and lon, which must both be there. A false has been answered. */
bool request_place(request *call, geo_place *place);
