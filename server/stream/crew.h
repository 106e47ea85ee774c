/* The pipeline threads of this process. The vehicles are cut into shares, each of every so manieth
 * partition. A server on its own runs all shares, and a cluster's worker those that it has leased.
 *
 * One thread at a time starts and stops shares. The other calls are safe from any thread, and only
 * crew_do and crew_counters wait for the pipelines.
 */
#pragma once

#include "server/stream/chore.h"
#include "server/stream/stream.h"

typedef struct crew crew;

/* Borrows them all. `shared` is what the threads have in common. */
crew *crew_new(const char *location, const pipeline_host *shared, journal *source, unsigned shares);
/* Stops the shares that still run, and saves their vehicles. Takes NULL. */
void crew_free(crew *self);

unsigned crew_count_shares(const crew *self);
/* Those of the shares that run. */
partition_set crew_partitions(crew *self);

/* `generation` is that of the share's lease, which fences its checkpoints; or NO_LEASE. */
bool crew_start(crew *self, unsigned share, int64_t generation, error *err);
/* Chores that wait for the share give up. */
void crew_stop(crew *self, unsigned share, bool saves);

typedef enum { CREW_DONE, CREW_FAILED, CREW_ELSEWHERE /* it does not run here */ } crew_result;

crew_result crew_do(crew *self, const chore *asked, chore_answer *answer, error *err);

stream_backlog crew_backlog(crew *self);
/* Leaves out the archive's. */
stream_pulses crew_pulses(crew *self);
/* Since the start, the shares that have stopped included. */
stream_counters crew_counters(crew *self);
/* Since the share was started. */
uint64_t crew_count_records(crew *self, unsigned share);

void crew_defer_applications(crew *self, bool defer);
bool crew_defers_applications(crew *self);
