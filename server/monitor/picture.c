#include "server/monitor/picture.h"

#include "server/text/json_values.h"

#include <math.h>

const char *const PART_KIND_NAMES[] = {"stage", "application", "sink"};

double heartbeat_age_s(const assessment *seen, const stage_view *stage)
{
    int64_t beat_us = stage->last.beat_us;
    return beat_us ? (double)MAX(0, seen->time.steady_us - beat_us) / SECOND_US : NAN;
}

static json_t *figure_json(double value)
{
    return isfinite(value) ? json_real(round(value * 1000) / 1000) : json_null();
}

static json_t *host_json(const assessment *seen, const stream_status *storage)
{
    const host_reading *host = &seen->host;
    /* clang-format off */
    return json_pack("{si so so sI sI sI sI so so so}",
        "cores", host->cores,
        "cpu_share", figure_json(seen->cpu_share),
        "process_cores", figure_json(seen->process_cores),
        "memory_bytes", (json_int_t)host->memory_bytes,
        "memory_available_bytes", (json_int_t)host->memory_available_bytes,
        "resident_bytes", (json_int_t)host->resident_bytes,
        "disk_free_bytes", (json_int_t)storage->disk_free_bytes,
        "disk_days_left",
            figure_json(storage->disk_days_left < 0 ? NAN : floor(storage->disk_days_left)),
        "datagrams_dropped", json_count(seen->datagrams_dropped),
        "dropped_per_second", figure_json(seen->dropped_per_second));
    /* clang-format on */
}

static json_t *platform_json(const assessment *seen, const stream_status *storage)
{
    int sinks = 0, stalled = 0;
    int64_t lag_us = 0;
    for (size_t i = CORE_STAGES; i < seen->stages.count; i++) {
        const stage_view *stage = &seen->stages.items[i];
        if (stage->last.kind != PART_SINK)
            continue;
        sinks++;
        stalled += stage->is_stalled;
        lag_us = MAX(lag_us, stage->last.delay_us);
    }
    const stage_reading *commits = &seen->stages.items[STAGE_JOURNAL].last;
    /* clang-format off */
    return json_pack("{s{so sI} s{sI so} s{sI so} s{si si so}}",
        "journal",
            "commit_s", figure_json((double)commits->delay_us / SECOND_US),
            "commits_behind", (json_int_t)seen->stages.items[STAGE_PIPELINES].last.queue,
        "store",
            "history_bytes", (json_int_t)storage->history_bytes,
            "failures", json_count(storage->counters.store_failures),
        "feed",
            "size_bytes", (json_int_t)storage->feed_bytes,
            "cursors_expired", json_count(storage->counters.cursors_expired),
        "sinks",
            "running", sinks,
            "stalled", stalled,
            "longest_lag_s", figure_json((double)lag_us / SECOND_US));
    /* clang-format on */
}

static json_t *stage_json(const assessment *seen, size_t index)
{
    const stage_view *stage = &seen->stages.items[index];
    const char *queue_unit = stage_queue_unit(&seen->stages, index);
    /* clang-format off */
    return json_pack("{so ss so ss so ss so so so sb sb}",
        "name", json_text(stage->last.name),
        "kind", PART_KIND_NAMES[stage->last.kind],
        "rate", figure_json(stage->rate),
        "unit", stage_item_unit(&seen->stages, index),
        "queue", *queue_unit ? json_integer(stage->last.queue) : json_null(),
        "queue_unit", queue_unit,
        "delay_s", figure_json((double)stage->last.delay_us / SECOND_US),
        "busy_share", figure_json(stage->last.kind == PART_SINK ? NAN : stage->busy_share),
        "heartbeat_age_s", figure_json(heartbeat_age_s(seen, stage)),
        "stalled", stage->is_stalled,
        "bottleneck", (int)index == seen->bottleneck);
    /* clang-format on */
}

static json_t *threshold_json(const threshold *limits, const char *name)
{
    return json_pack("{ss so so so si}", "name", name, "value", figure_json(limits->value), "low",
                     figure_json(limits->low), "high", figure_json(limits->high), "weeks",
                     limits->usual.weeks);
}

static json_t *alert_json(const server_alert *alert)
{
    /* clang-format off */
    return json_pack("{so ss so so so so si}",
        "number", json_count(alert->number),
        "kind", TROUBLE_NAMES[alert->trouble.kind],
        "subject", json_text(alert->trouble.subject),
        "text", json_text(alert->trouble.text),
        "since", json_time(alert->since_us),
        "until", json_time(alert->until_us),
        "repeats", (int)alert->repeats);
    /* clang-format on */
}

json_t *monitor_picture(const assessment *seen, const stream_status *storage)
{
    json_t *stages = json_array(), *limits = json_array(), *alerts = json_array();
    for (size_t i = 0; i < seen->stages.count; i++)
        if (!seen->stages.items[i].last.is_elsewhere)
            json_array_append_new(stages, stage_json(seen, i));
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        json_array_append_new(limits, threshold_json(&seen->limits[i], FIGURE_NAMES[i]));
    for (size_t i = seen->alerts.count; i-- > 0;)
        json_array_append_new(alerts, alert_json(&seen->alerts.items[i]));
    /* clang-format off */
    return json_pack("{so so so so so so so}",
        "time", json_time(seen->time.utc_us),
        "host", host_json(seen, storage),
        "platform", platform_json(seen, storage),
        "stages", stages,
        "bottleneck", seen->bottleneck == NO_STAGE
            ? json_null() : json_text(seen->stages.items[seen->bottleneck].last.name),
        "thresholds", limits,
        "alerts", alerts);
    /* clang-format on */
}

void monitor_put_warnings(const assessment *seen, json_t *warnings)
{
    const server_alerts *alerts = &seen->alerts;
    for (const server_alert *at = alerts->items; at < alerts->items + alerts->count; at++)
        if (at->until_us == 0 && at->trouble.kind != TROUBLE_DISK)
            json_array_append_new(warnings, json_text(at->trouble.text));
}
