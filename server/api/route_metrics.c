/* The server's state, in Prometheus' text format. Nothing is per vehicle, so the number of series
 * does not grow with the fleet. */
#include "common/version.h"
#include "server/api/routes.h"
#include "server/monitor/metrics.h"
#include "server/monitor/monitor.h"
#include "server/sink/watch.h"

#include <math.h>

static void add(buffer *out, const char *type, const char *name, const char *help, double value)
{
    buffer_printf(out, "# HELP caravan_%s %s.\n# TYPE caravan_%s %s\ncaravan_%s ", name, help, name,
                  type, name);
    buffer_printf(out, isinf(value) ? "+Inf\n" : "%.17g\n", value);
}

static void add_ingest(buffer *out, ingest_totals totals)
{
#define ADD_INGEST(name, help)                                                                     \
    add(out, "counter", "ingest_" #name "_total", help, (double)totals.counters.name);
    INGEST_COUNTERS(ADD_INGEST)
    add(out, "gauge", "ingest_connections", "DTLS connections", (double)totals.connections);
    add(out, "gauge", "ingest_pending_handshakes", "Handshakes under way",
        (double)totals.pending_handshakes);
    add(out, "gauge", "ingest_holding", "1 while records are not being stored", totals.holding);
}

static void add_stream(buffer *out, stream_status status)
{
#define ADD_STREAM(name, help)                                                                     \
    add(out, "counter", "stream_" #name "_total", help, (double)status.counters.name);
    STREAM_COUNTERS(ADD_STREAM)
    add(out, "gauge", "stream_groups_behind", "Commits that the pipelines have yet to process",
        (double)status.groups_behind);
    add(out, "gauge", "history_bytes", "Size of history on disk", (double)status.history_bytes);
    add(out, "gauge", "feed_bytes", "Size of the live feed", (double)status.feed_bytes);
    add(out, "gauge", "disk_free_bytes", "Free space under the data folder",
        (double)status.disk_free_bytes);
    add(out, "gauge", "disk_left_seconds", "Time until the disk is full, at the present rate",
        status.disk_days_left < 0 ? INFINITY : status.disk_days_left * DAY_US / SECOND_US);
}

void route_metrics(request *call)
{
    const services *parts = request_services(call);
    buffer out = {0};
    buffer_printf(&out, "# HELP caravan_build_info The server's version.\n"
                        "# TYPE caravan_build_info gauge\n"
                        "caravan_build_info{version=\"" CARAVAN_VERSION "\"} 1\n");
    add(&out, "gauge", "start_time_seconds", "When the server started",
        (double)parts->started_us / SECOND_US);
    add(&out, "gauge", "vehicles", "Vehicles enrolled", registry_count_vehicles(parts->registry));
    add_ingest(&out, ingest_count(parts->ingest));
    add_stream(&out, stream_get_status(parts->stream));
    sinks_put_metrics(parts->sinks, &out);
    assessment *seen = monitor_assessment(parts->monitor);
    monitor_put_metrics(seen, &out);
    free(seen);
    reply_bytes(call, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", buffer_bytes(&out));
    buffer_free(&out);
}
