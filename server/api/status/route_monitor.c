/* The host, the platform and each stage, for the console's page and "caravan status". */
#include "server/api/routes.h"
#include "server/cluster/health.h"
#include "server/monitor/monitor.h"
#include "server/monitor/picture.h"

void route_monitor(request *call)
{
    const services *parts = request_services(call);
    stream_status storage = stream_get_status(parts->stream);
    assessment *seen = monitor_assessment(parts->monitor);
    json_t *picture = monitor_picture(seen, &storage);
    json_object_set_new(picture, "cluster",
                        parts->cluster ? cluster_picture(parts->cluster) : json_null());
    reply_json(call, HTTP_OK, picture);
    free(seen);
}
