/* Cleans and fills one vehicle's samples. The live stream and history both use it, so neither
 * verdicts nor filled samples are stored. Does no I/O and reads no clock.
 *
 * For each time, in order: repairer_fill until it gives nothing; repairer_judge with that time's
 * instant; then repairer_take for each of its samples, in any order.
 *
 * All that it gives for a time follows from the samples between repair_memory_us before and
 * repair_foresight_us after, so a reader of history can start anywhere.
 */
#pragma once

#include "server/stream/repair/clean.h"
#include "server/stream/repair/gap.h"
#include "server/stream/repair/route.h"

/* Changes with the meaning or layout of the two structs below, which checkpoints keep as bytes. */
enum { REPAIR_STATE_VERSION = 1 };

/* One for each track. Starts zeroed. */
typedef struct {
    gap_finder gaps;
    habit habit;
    int64_t seen_us; /* of the last sample, whatever the verdict */
    uint32_t seen_interval_us;
    uint32_t awaits_us; /* for how long after the last sound one a gap wants the next; or 0 */
    uint32_t ticket;    /* that gap's */
} track_repair;

typedef struct {
    cleaner cleaner;
    route route;
    uint32_t first_ticket; /* of the first pending gap */
} vehicle_repair;

/* Starts zeroed. */
typedef struct {
    vehicle_repair state;
    ARRAY(gap) pending; /* a beat of 0 marks one that is done with */
    int64_t next_due_us;
    size_t searched; /* pending gaps that are known not to be due */
} repairer;

void repairer_free(repairer *self);

/* Appends the samples of one gap that nothing from `time_us` on affects, and describes it. False if
 * there is none. INT64_MAX fills all, with what is known. */
bool repairer_fill(repairer *self, int64_t time_us, gap *done, sample_list *filled);
void repairer_judge(repairer *self, instant *now);

typedef struct {
    uint64_t name; /* comes back in its gaps */
    track_repair *state;
    const signal_def *signal;
    signal_role role;
} repair_track;

/* Gives `item` its verdict. Takes a track's samples in order, without those sent as outliers. */
void repairer_take(repairer *self, const repair_track *along, const instant *now, int64_t limit_us,
                   sample *item);
/* Drops the track's pending gap around that time. */
void repairer_cancel(repairer *self, uint64_t track_name, int64_t time_us);

/* Whether, since the last call, samples came in an order that may have changed a result. */
bool repairer_was_upset(repairer *self);

static inline int64_t repair_memory_us(int64_t fill_limit_us)
{
    return CLEAN_MEMORY_US + GAP_MEMORY * fill_limit_us;
}

static inline int64_t repair_foresight_us(int64_t fill_limit_us)
{
    return fill_limit_us > 0 ? fill_limit_us + GAP_LOOKAHEAD_US : 0;
}
