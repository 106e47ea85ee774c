/* Runs the pipelines of some partitions' vehicles from the journal, and decides when each is saved.
 *
 * A sweep passes over the vehicles once in each checkpoint period and saves those that changed, so
 * the writes are spread out. The journal is released as far as the sweep before covers. For one
 * thread at a time; reads no clock. After a failure, close it and open another.
 */
#pragma once

#include "server/journal/partition.h"
#include "server/stream/pipeline/pipeline.h"

typedef struct worker worker;

/* Borrows both. */
worker *worker_open(pipeline_host *host, journal *source, partition_set partitions, error *err);
/* Saves nothing. Takes NULL. */
void worker_close(worker *self);

/* The last group taken. Read the journal from here on. */
journal_position worker_position(const worker *self);
bool worker_take(worker *self, const journal_group *group, error *err);
/* With the journal read to its end, which may lie past the last group. */
void worker_reach(worker *self, journal_position position);

/* Does what is due. Call it after each group, and many times a second without one. */
bool worker_tend(worker *self, moment now, error *err);

/* Loads it if need be. Valid until the next call. */
const pipeline *worker_pipeline(worker *self, uint32_t vehicle);
bool worker_save(worker *self, uint32_t vehicle, error *err);
/* Also releases the journal up to the position. */
bool worker_save_all(worker *self, error *err);
/* Deletes the vehicle's data and state, up to the position. */
bool worker_erase(worker *self, uint32_t vehicle, error *err);

/* At least as many as are loaded. */
size_t worker_count_vehicles(const worker *self);
/* Whether the applications of any vehicle have history left to run over. */
bool worker_is_behind(const worker *self);
/* How much, in hours, summed over the vehicles. */
double worker_hours_behind(const worker *self);
/* Deferred applications cost next to nothing, and later catch up through the late path. */
bool worker_defer_applications(worker *self, bool defer, error *err);
