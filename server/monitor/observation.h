/* What the monitor reads of the server, once a second. */
#pragma once

#include "common/base/clock.h"
#include "server/cluster/reading.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_STAGES = 128, STAGE_NAME_SIZE = 80 };

/* In the order of the data. Applications and sinks follow them. */
typedef enum {
    STAGE_INGEST,
    STAGE_JOURNAL,
    STAGE_PIPELINES,
    STAGE_CHECKPOINTS,
    STAGE_ARCHIVE,
    CORE_STAGES,
} core_stage;

typedef enum { PART_STAGE, PART_APPLICATION, PART_SINK } part_kind;

typedef struct {
    char name[STAGE_NAME_SIZE];
    part_kind kind;
    uint64_t items;  /* since the start, like the next */
    int64_t busy_us; /* the turn under way included */
    int64_t queue, delay_us;
    int64_t beat_us;   /* 0 for never */
    bool is_working;   /* in a turn; an application, in one view since the last reading */
    bool is_elsewhere; /* other nodes of the cluster run it, so it is not shown */
} stage_reading;

typedef struct {
    int cores;
    double cpu_busy_s, cpu_all_s; /* the machine's since it started, over all cores */
    double process_cpu_s;
    int64_t memory_bytes, memory_available_bytes, resident_bytes; /* 0 where unknown */
} host_reading;

typedef struct {
    moment time;
    int64_t zone_offset_us; /* of the local time, by which the fleet's week runs */
    host_reading host;
    cluster_reading cluster;
    bool is_refusing; /* nothing is stored: the disk is nearly full or failing */
    bool is_failing;  /* history has just failed to be written */
    uint64_t datagrams_dropped, connections;
    size_t stage_count;
    stage_reading stages[MAX_STAGES];
} observation;
