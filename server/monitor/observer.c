#include "server/monitor/observer.h"

#include "server/apps/environment.h"
#include "server/cluster/health.h"
#include "server/monitor/host.h"
#include "server/sink/office.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* Longer than the pause before a failed write is tried again. */
#define FAILING_US (10 * SECOND_US)

static stage_reading read_pulse(const char *name, const pulse *source, int64_t now_us)
{
    stage_reading read = {.items = source->items,
                          .busy_us = source->busy_us,
                          .queue = source->queue,
                          .delay_us = source->delay_us,
                          .beat_us = source->beat_us};
    snprintf(read.name, sizeof read.name, "%s", name);
    int64_t began_us = source->began_us;
    read.is_working = began_us != 0;
    if (read.is_working) {
        read.busy_us += MAX(0, now_us - began_us);
        read.delay_us = MAX(read.delay_us, now_us - began_us);
    }
    return read;
}

static int64_t zone_offset_us(int64_t utc_us)
{
    struct tm local = {0};
    localtime_r(&(time_t){utc_us / SECOND_US}, &local);
    return local.tm_gmtoff * SECOND_US;
}

static void observe_applications(const services *parts, observation *now)
{
    const stage_reading *pipelines = &now->stages[STAGE_PIPELINES];
    const app_meter *meter = parts->apps.meter;
    uint64_t views = meter->views;
    int running = meter->running;
    for (int i = 0; APPLICATIONS[i]; i++) {
        stage_reading *next = &now->stages[now->stage_count++];
        bool is_in_same_view = running == i + 1 && views == next->items;
        *next = (stage_reading){.kind = PART_APPLICATION,
                                .items = views,
                                .busy_us = meter->busy_us[i],
                                .queue = pipelines->queue,
                                .delay_us = pipelines->delay_us,
                                .beat_us = pipelines->beat_us,
                                .is_working = is_in_same_view};
        snprintf(next->name, sizeof next->name, "%s", APPLICATIONS[i]->name);
    }
}

void observe_server(const services *parts, observation *now)
{
    int64_t now_us = clock_boot_us();
    const ingest_pulses idle = {.receiving.beat_us = now_us, .committing.beat_us = now_us};
    const ingest_pulses *uplink = parts->ingest ? ingest_get_pulses(parts->ingest) : &idle;
    stream_pulses processing = stream_get_pulses(parts->stream);
    const struct {
        const char *name;
        const pulse *source;
    } stages[CORE_STAGES] = {
        [STAGE_INGEST] = {"ingest", &uplink->receiving},
        [STAGE_JOURNAL] = {"journal", &uplink->committing},
        [STAGE_PIPELINES] = {"pipelines", &processing.pipelines},
        [STAGE_CHECKPOINTS] = {"checkpoints", &processing.checkpoints},
        [STAGE_ARCHIVE] = {"archive", processing.archive},
    };
    now->host = host_read();
    now->cluster = parts->cluster ? cluster_observe(parts->cluster) : (cluster_reading){0};
    now->time = clock_now();
    now->zone_offset_us = zone_offset_us(now->time.utc_us);
    now->is_refusing = uplink->is_holding || stream_disk_is_full(parts->stream);
    now->is_failing =
        processing.failed_us != 0 && now->time.steady_us - processing.failed_us < FAILING_US;
    now->datagrams_dropped = uplink->overflowed;
    now->connections = uplink->connections;
    for (size_t i = 0; i < CORE_STAGES; i++)
        now->stages[i] = read_pulse(stages[i].name, stages[i].source, now->time.steady_us);
    stage_reading *pipelines = &now->stages[STAGE_PIPELINES];
    pipelines->queue = processing.groups_behind;
    if (pipelines->queue > 0 && pipelines->beat_us != 0)
        pipelines->delay_us = MAX(pipelines->delay_us, now->time.steady_us - pipelines->beat_us);
    now->stage_count = CORE_STAGES;
    observe_applications(parts, now);
    for (size_t i = 0; i < now->stage_count; i++)
        now->stages[i].is_elsewhere =
            i < STAGE_PIPELINES ? !parts->ingest : now->cluster.is_only_gateway;
}

static json_int_t number_in(const json_t *status, const char *member)
{
    return json_integer_value(json_object_get(status, member));
}

void read_sinks(const services *parts, sink_readings *readings)
{
    json_t *list = sink_office_list_own(parts->sinks, FAMILY_SINK);
    moment now = clock_now();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *each = json_array_get(list, i), *status = json_object_get(each, "status");
        if (strcmp(json_string_value(json_object_get(status, "state")), "paused") == 0)
            continue;
        int64_t delivered_us = number_in(status, "delivered_at") * SECOND_US;
        stage_reading next = {
            .kind = PART_SINK,
            .items = (uint64_t)number_in(status, "delivered"),
            .queue = number_in(status, "lag_bytes"),
            .delay_us = number_in(status, "lag_s") * SECOND_US,
            .beat_us = delivered_us ? now.steady_us - (now.utc_us - delivered_us) : 0,
        };
        snprintf(next.name, sizeof next.name, "%s",
                 json_string_value(json_object_get(each, "name")));
        array_push(readings, next);
    }
    json_decref(list);
}

void observe_sinks(const sink_readings *readings, observation *now)
{
    for (size_t i = 0; i < readings->count && now->stage_count < MAX_STAGES; i++)
        now->stages[now->stage_count++] = readings->items[i];
}
