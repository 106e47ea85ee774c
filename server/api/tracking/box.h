/* A box on the map, as a request names it. */
#pragma once

#include "server/api/request.h"
#include "server/tracking/tiles.h"

/* The parameter bbox, or else the whole world. A false has been answered. */
bool request_box(request *call, map_box *box);
