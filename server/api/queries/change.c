#include "server/api/queries/change.h"

#include "server/news.h"
#include "server/stream/access.h"

bool query_change_begin(request *call)
{
    error err;
    return stream_save_all(request_services(call)->stream, &err) ||
           reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
}

bool query_change_end(request *call, registry_result result, const error *err)
{
    error cause;
    return reply_unless_ok(call, result, err) &&
           (news_announce(request_services(call), NEWS_QUERIES, 0, &cause) ||
            reply_unless_ok(call, REGISTRY_FAILED, &cause));
}
