/* The server's state, in Prometheus' text format. Nothing is per vehicle, so the number of series
 * does not grow with the fleet. */
#include "common/version.h"
#include "server/api/routes.h"
#include "server/cluster/health.h"
#include "server/monitor/metrics.h"
#include "server/monitor/monitor.h"
#include "server/sink/watch.h"
#include "server/text/metric_text.h"

#include <math.h>

static void add_ingest(buffer *out, ingest_totals totals)
{
#define ADD_INGEST(name, help)                                                                     \
    metrics_put(out, "ingest_" #name "_total", "counter", help, (double)totals.counters.name);
    INGEST_COUNTERS(ADD_INGEST)
    metrics_put(out, "ingest_connections", "gauge", "DTLS connections", (double)totals.connections);
    metrics_put(out, "ingest_pending_handshakes", "gauge", "Handshakes under way",
                (double)totals.pending_handshakes);
    metrics_put(out, "ingest_holding", "gauge", "1 while records are not being stored",
                totals.holding);
}

static void add_stream(buffer *out, stream_status status)
{
#define ADD_STREAM(name, help)                                                                     \
    metrics_put(out, "stream_" #name "_total", "counter", help, (double)status.counters.name);
    STREAM_COUNTERS(ADD_STREAM)
    metrics_put(out, "stream_groups_behind", "gauge",
                "Commits that the pipelines have yet to process", (double)status.groups_behind);
    metrics_put(out, "history_bytes", "gauge", "Size of history on disk",
                (double)status.history_bytes);
    metrics_put(out, "feed_bytes", "gauge", "Size of the live feed", (double)status.feed_bytes);
    metrics_put(out, "disk_free_bytes", "gauge", "Free space under the data folder",
                (double)status.disk_free_bytes);
    metrics_put(out, "disk_left_seconds", "gauge",
                "Time until the disk is full, at the present rate",
                status.disk_days_left < 0 ? INFINITY : status.disk_days_left * DAY_US / SECOND_US);
}

void route_metrics(request *call)
{
    const services *parts = request_services(call);
    buffer out = {0};
    buffer_printf(&out, "# HELP caravan_build_info The server's version.\n"
                        "# TYPE caravan_build_info gauge\n"
                        "caravan_build_info{version=\"" CARAVAN_VERSION "\"} 1\n");
    metrics_put(&out, "start_time_seconds", "gauge", "When the server started",
                (double)parts->started_us / SECOND_US);
    metrics_put(&out, "vehicles", "gauge", "Vehicles enrolled",
                registry_count_vehicles(parts->registry));
    if (parts->ingest)
        add_ingest(&out, ingest_count(parts->ingest));
    if (parts->cluster)
        cluster_put_metrics(parts->cluster, &out);
    add_stream(&out, stream_get_status(parts->stream));
    sinks_put_metrics(parts->sinks, &out);
    assessment *seen = monitor_assessment(parts->monitor);
    monitor_put_metrics(seen, &out);
    free(seen);
    reply_bytes(call, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", buffer_bytes(&out));
    buffer_free(&out);
}
