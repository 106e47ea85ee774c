#include "server/monitor/metrics.h"

#include "server/monitor/picture.h"
#include "server/text/metric_text.h"

#include <math.h>

static void put_host(const assessment *seen, buffer *out)
{
    const host_reading *host = &seen->host;
    metrics_put(out, "host_cores", "gauge", "The machine's cores", host->cores);
    metrics_put(out, "host_cpu_ratio", "gauge", "How much of them is in use", seen->cpu_share);
    metrics_put(out, "host_memory_bytes", "gauge", "The machine's memory",
                (double)host->memory_bytes);
    metrics_put(out, "host_memory_available_bytes", "gauge", "How much of it is to be had",
                (double)host->memory_available_bytes);
    metrics_put(out, "process_cpu_seconds_total", "counter", "The server's CPU time",
                host->process_cpu_s);
    metrics_put(out, "process_resident_bytes", "gauge", "The server's memory",
                (double)host->resident_bytes);
}

/* ROW(name, type, help, value). A series whose value is NaN is left out. */
/* clang-format off */
#define STAGE_METRICS(ROW) \
    ROW("stage_items_total", "counter", "Items that it has taken", (double)at->last.items) \
    ROW("stage_busy_ratio", "gauge", "How much of its thread's time it takes", \
        at->last.kind == PART_SINK ? NAN : at->busy_share) \
    ROW("stage_queue", "gauge", "What waits for it", (double)at->last.queue) \
    ROW("stage_delay_seconds", "gauge", "How long an item waits for it", \
        (double)at->last.delay_us / SECOND_US) \
    ROW("stage_heartbeat_age_seconds", "gauge", "Time since it finished a turn", \
        heartbeat_age_s(seen, at)) \
    ROW("stage_stalled", "gauge", "1 while it has stalled", at->is_stalled) \
    ROW("stage_bottleneck", "gauge", "1 while it holds up the others", \
        at - stages->items == seen->bottleneck)

#define FIGURE_METRICS(ROW) \
    ROW("figure", "A figure with learned limits, as the last minute's mean", at->value) \
    ROW("figure_low", "The least that it should be at this hour of the week", at->low) \
    ROW("figure_high", "The most that it should be at this hour of the week", at->high)
/* clang-format on */

static void put_stage(buffer *out, const char *name, const stage_reading *stage, double value)
{
    if (!isnan(value) && !stage->is_elsewhere)
        buffer_printf(out, "caravan_%s{kind=\"%s\",stage=\"%s\"} %.15g\n", name,
                      PART_KIND_NAMES[stage->kind], stage->name, value);
}

static void put_stages(const assessment *seen, buffer *out)
{
    const stage_table *stages = &seen->stages;
#define PUT_STAGES(name, type, help, value)                                                        \
    metrics_put_heading(out, name, type, help);                                                    \
    for (const stage_view *at = stages->items; at < stages->items + stages->count; at++)           \
        put_stage(out, name, &at->last, value);
    STAGE_METRICS(PUT_STAGES)
}

static void put_figure(buffer *out, const char *name, const char *figure, double value)
{
    if (!isnan(value))
        buffer_printf(out, "caravan_%s{figure=\"%s\"} %.6g\n", name, figure, value);
}

static void put_figures(const assessment *seen, buffer *out)
{
#define PUT_FIGURES(name, help, value)                                                             \
    metrics_put_heading(out, name, "gauge", help);                                                 \
    for (const threshold *at = seen->limits; at < seen->limits + FIGURE_COUNT; at++)               \
        put_figure(out, name, FIGURE_NAMES[at - seen->limits], value);
    FIGURE_METRICS(PUT_FIGURES)
}

static void put_alerts(const server_alerts *alerts, buffer *out)
{
    metrics_put(out, "alerts_raised_total", "counter", "Alerts raised, without their repeats",
                (double)alerts->raised);
    metrics_put_heading(out, "alert_open", "gauge", "1 for each alert that is open");
    for (const server_alert *at = alerts->items; at < alerts->items + alerts->count; at++)
        if (at->until_us == 0)
            buffer_printf(out, "caravan_alert_open{kind=\"%s\",subject=\"%s\"} 1\n",
                          TROUBLE_NAMES[at->trouble.kind], at->trouble.subject);
}

void monitor_put_metrics(const assessment *seen, buffer *out)
{
    put_host(seen, out);
    put_stages(seen, out);
    put_figures(seen, out);
    put_alerts(&seen->alerts, out);
}
