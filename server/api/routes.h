/* The API's routes. Each also stands in openapi.json, and a test holds the two together. */
#pragma once

#include "server/api/request.h"

/* The most that a request's body may hold. */
enum { NO_BODY = 0, SMALL_BODY = 64 << 10, LARGE_BODY = 16 << 20 };

/* ROW(method, path, least role, body limit, handler). The handler's name starts with route_. */
/* clang-format off */
#define ROUTES(ROW) \
    /* end */
/* clang-format on */

#define DECLARE_ROUTE(method, path, role, max_body, name) void route_##name(request *call);
ROUTES(DECLARE_ROUTE)
