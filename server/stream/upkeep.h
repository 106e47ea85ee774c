/* The thread that looks after history: compaction, retention, and the space left on the disk. Every
 * call is safe from any thread, and none waits for its work.
 */
#pragma once

#include "common/base/pulse.h"
#include "server/stream/crew.h"

typedef struct upkeep upkeep;

typedef struct {
    partition_set partitions; /* that it compacts */
    bool applies_retention;   /* to all vehicles */
} upkeep_scope;

/* Borrows them all. History is at `location`, and the disk that it watches is that of `folder`. */
upkeep *upkeep_start(const char *location, const char *folder, const stream_settings *settings,
                     shelf *catalogs, crew *pipelines, upkeep_scope scope, error *err);
void upkeep_set_scope(upkeep *self, upkeep_scope scope);
/* Takes NULL. */
void upkeep_stop(upkeep *self);

typedef struct {
    uint64_t samples_archived, rows_expired, failures;
    int64_t history_bytes, disk_free_bytes;
    double disk_days_left; /* negative while history does not grow */
    bool disk_is_full;
} upkeep_status;

upkeep_status upkeep_get_status(upkeep *self);
const pulse *upkeep_pulse(const upkeep *self);
