#include "server/monitor/assessor.h"

#include "common/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* After a longer pause the monitor itself was stopped, with the process or the machine. */
#define LONGEST_TURN_US (4 * SECOND_US)
#define ENGINE_PATIENCE_US (6 * SECOND_US)
/* A dead worker's partitions count as held until its lease has run out. */
#define UNHELD_PATIENCE_US (3 * SECOND_US)
#define NODE_LOST_FOR_US (5 * MINUTE_US)
#define CATCHING_UP_US (15 * MINUTE_US)

enum { SCARCE_MEMORY_PARTS = 20, HABITUAL_WEEKS = 2 };

static void report(assessor *self, trouble_kind kind, const char *subject, const char *format, ...)
    PRINTF_LIKE(4);

static void report(assessor *self, trouble_kind kind, const char *subject, const char *format, ...)
{
    trouble found = {kind};
    snprintf(found.subject, sizeof found.subject, "%s", subject);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(found.text, sizeof found.text, format, arguments);
    va_end(arguments);
    server_alerts_report(&self->shown.alerts, &found, self->shown.time);
}

static void follow_host(assessment *self, const observation *now, int64_t elapsed_us)
{
    const host_reading *before = &self->host, *host = &now->host;
    double seconds = (double)elapsed_us / SECOND_US, weight = smoothing_for(elapsed_us);
    double all_s = host->cpu_all_s - before->cpu_all_s;
    if (all_s > 0)
        self->cpu_share +=
            ((host->cpu_busy_s - before->cpu_busy_s) / all_s - self->cpu_share) * weight;
    double cores = (host->process_cpu_s - before->process_cpu_s) / seconds;
    double dropped = (double)(now->datagrams_dropped - self->datagrams_dropped) / seconds;
    self->process_cores += (cores - self->process_cores) * weight;
    self->dropped_per_second += (dropped - self->dropped_per_second) * weight;
}

static void learn(assessor *self, const observation *now)
{
    const stage_view *stages = self->shown.stages.items;
    const double values[FIGURE_COUNT] = {
        [FIGURE_records_per_second] = stages[STAGE_JOURNAL].recent_rate,
        [FIGURE_commit_seconds] = (double)stages[STAGE_JOURNAL].last.delay_us / SECOND_US,
        [FIGURE_pipeline_delay_seconds] = (double)stages[STAGE_PIPELINES].last.delay_us / SECOND_US,
        [FIGURE_process_cpu_cores] = self->shown.process_cores,
        [FIGURE_dropped_datagrams_per_second] = self->shown.dropped_per_second,
    };
    thresholds_take(&self->thresholds, now->time.utc_us + now->zone_offset_us, values);
    memcpy(self->shown.limits, self->thresholds.of, sizeof self->shown.limits);
}

static bool report_stoppage(assessor *self, const observation *now, int64_t elapsed_us)
{
    const stage_table *stages = &self->shown.stages;
    int stalled = stages_find_stalled(stages);
    /* A fleet whose depot switches off all at once does so every week. */
    bool is_cut_off =
        flow_is_cut_off(&self->flow, elapsed_us ? stages->items[STAGE_JOURNAL].recent_rate : 0,
                        now->connections, elapsed_us) &&
        self->thresholds.of[FIGURE_records_per_second].usual.silent_weeks < HABITUAL_WEEKS;
    if (now->is_refusing && now->cluster.is_node)
        report(self, TROUBLE_STORE, "postgresql",
               "PostgreSQL takes no records; vehicles keep their data meanwhile");
    else if (now->is_refusing)
        report(self, TROUBLE_DISK, "disk", "the disk is nearly full or failing");
    else if (stalled != NO_STAGE)
        report(self, TROUBLE_STALLED, stages->items[stalled].last.name, "the %s %s has stalled",
               stalled < CORE_STAGES ? "stage" : "application", stages->items[stalled].last.name);
    else if (now->is_failing)
        report(self, TROUBLE_STORE, "history",
               "history cannot be written; the log says why, and the journal keeps the data");
    else if (is_cut_off)
        report(self, TROUBLE_CUT_OFF, "ingest",
               "the stream is cut off: %.0f records a second came from vehicles, and now none do",
               self->flow.rate);
    return now->is_refusing || now->is_failing || stalled != NO_STAGE || is_cut_off;
}

/* Gives whether the stream has stopped. Without the bus it goes on, through PostgreSQL. */
static bool report_cluster(assessor *self, const observation *now, int64_t elapsed_us)
{
    const cluster_reading *seen = &now->cluster;
    int64_t now_us = now->time.steady_us, since_us = self->shown.stages.since_us;
    if (seen->unheld_partitions == 0 || elapsed_us == 0)
        self->held_us = elapsed_us ? now_us : now_us + ENGINE_PATIENCE_US;
    if (!seen->is_node)
        return false;
    bool lacks_store = now_us - MAX(seen->store_us, since_us) >= ENGINE_PATIENCE_US;
    bool lacks_workers = now_us - self->held_us >= UNHELD_PATIENCE_US;
    if (lacks_store)
        report(self, TROUBLE_STORE, "postgresql",
               "PostgreSQL does not answer; vehicles keep their data meanwhile");
    else if (lacks_workers)
        report(self, TROUBLE_STALLED, "workers",
               "partitions have no worker; the journal keeps their data");
    if (now_us - MAX(seen->bus_us, since_us) >= ENGINE_PATIENCE_US)
        report(self, TROUBLE_BUS, "nats", "the bus is down (%s); workers read from PostgreSQL",
               seen->bus_trouble);
    if (seen->node_lost_us && now_us - seen->node_lost_us < NODE_LOST_FOR_US)
        report(self, TROUBLE_NODE, "cluster",
               "a node has died or frozen; \"caravan status --nodes\" lists those that are left");
    return lacks_store || lacks_workers;
}

static void report_unusual(assessor *self)
{
    int figure = thresholds_find_unusual(&self->thresholds);
    if (figure < 0)
        return;
    const threshold *limits = &self->thresholds.of[figure];
    report(self, TROUBLE_UNUSUAL, FIGURE_NAMES[figure],
           "%s is %.4g; at this hour of the week it has been %.4g to %.4g", FIGURE_NAMES[figure],
           limits->value, limits->usual.lowest, limits->usual.highest);
}

static void report_troubles(assessor *self, const observation *now, int64_t elapsed_us)
{
    bool is_stopped = report_cluster(self, now, elapsed_us);
    is_stopped |= report_stoppage(self, now, elapsed_us);
    if (is_stopped)
        self->calm_from_us = now->time.steady_us + CATCHING_UP_US;
    if (now->time.steady_us >= self->calm_from_us)
        report_unusual(self);
    const stage_table *stages = &self->shown.stages;
    for (const stage_view *at = stages->items + CORE_STAGES; at < stages->items + stages->count;
         at++)
        if (at->is_stalled && at->last.kind == PART_SINK)
            report(self, TROUBLE_SINK, at->last.name, "the sink %s has stalled", at->last.name);
    if (now->host.memory_available_bytes < now->host.memory_bytes / SCARCE_MEMORY_PARTS)
        report(self, TROUBLE_MEMORY, "memory", "the machine has only %lld MB of memory left",
               (long long)(now->host.memory_available_bytes / 1000000));
    server_alerts_close_the_rest(&self->shown.alerts, now->time);
}

void assessor_take(assessor *self, const observation *now)
{
    assessment *shown = &self->shown;
    int64_t elapsed_us = now->time.steady_us - shown->time.steady_us;
    elapsed_us = shown->stages.count > 0 && elapsed_us <= LONGEST_TURN_US ? elapsed_us : 0;
    stages_update(&shown->stages, now, elapsed_us);
    if (elapsed_us > 0)
        follow_host(shown, now, elapsed_us);
    shown->time = now->time;
    shown->host = now->host;
    shown->datagrams_dropped = now->datagrams_dropped;
    shown->bottleneck = stages_find_bottleneck(&shown->stages);
    learn(self, now);
    report_troubles(self, now, elapsed_us);
}
