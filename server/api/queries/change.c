#include "server/api/queries/change.h"

#include "server/stream/access.h"

bool query_change_begin(request *call)
{
    error err;
    return stream_save_all(request_services(call)->stream, &err) ||
           reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
}

bool query_change_end(request *call, registry_result result, const error *err)
{
    if (result == REGISTRY_OK)
        ingest_refresh(request_services(call)->ingest, EVERY_VEHICLE);
    return reply_unless_ok(call, result, err);
}
