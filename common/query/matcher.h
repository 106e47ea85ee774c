/* Runs a group of queries over one vehicle's samples. The agent and the server both use it.
 *
 * A query is evaluated once for each time at which one of its inputs has a sample. The matches
 * depend on the samples alone: not on their order within one time, nor on repeats, nor on when the
 * matcher was started, if that was at least the group's reach before. So its state is rebuilt by
 * giving a new one that stretch of samples. Does no I/O and reads no clock.
 */
#pragma once

#include "common/query/query.h"
#include "common/record/catalog.h"
#include "common/signal/event.h"

typedef struct {
    size_t member; /* of the group */
    const query *query;
    bool began_on_board; /* the vehicle ran this query itself when its condition turned true */
    vehicle_event event; /* with the values of the query's first inputs */
} query_match;

typedef struct {
    void (*take)(void *context, const query_match *match);
    void *context;
} match_sink;

typedef struct matcher matcher;

/* Borrows the group. */
matcher *matcher_new(const query_group *group);
void matcher_free(matcher *self);

typedef struct {
    uint16_t input; /* the group's number for its signal */
    const signal_def *signal;
    const catalog *origin; /* says which queries the vehicle ran itself; may be NULL */
} sample_source;

/* Takes samples in order of time, and first evaluates the time before, if this one is later.
 * Outliers and filled samples are ignored. False for a sample whose time has been evaluated: that
 * one at most refreshes its input's value. */
bool matcher_take(matcher *self, const sample *next, const sample_source *source, match_sink sink);
/* Evaluates the last time taken, for which no more samples will come. */
void matcher_flush(matcher *self, match_sink sink);

/* Gives no match for that member until its condition has been false. */
void matcher_skip_current(matcher *self, size_t member);
/* Whether the member's last match still lasts, or is being skipped. */
bool matcher_is_matching(const matcher *self, size_t member);

/* How many times a query has been evaluated. */
uint64_t matcher_evaluations(const matcher *self);
