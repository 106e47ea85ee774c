/* Results are served only while they keep up with the data. */
#pragma once

#include "server/api/request.h"

static inline bool results_are_current(request *call)
{
    return !stream_defers_applications(request_services(call)->stream) ||
           reply_error(call, HTTP_UNAVAILABLE,
                       "the applications are off ([stream] applications) or deferred, so their "
                       "results are behind");
}
