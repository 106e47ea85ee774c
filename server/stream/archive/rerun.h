/* Runs queries over a stretch of one vehicle's history, on the values as they were sent. */
#pragma once

#include "common/query/matcher.h"
#include "server/stream/archive/scan.h"

typedef struct {
    history *store;
    shelf *catalogs;
    uint32_t vehicle;
    const query_group *group;
    int64_t from_us, to_us; /* of the matches, both included; it reads the group's reach before */
    match_sink matches;
    bool finds_next; /* reads on to the first sample after the stretch */
} rerun_order;

typedef struct rerun rerun;

/* Borrows all that the order points at. */
rerun *rerun_open(const rerun_order *order);
void rerun_close(rerun *self);

/* Does a bounded amount of the work. */
scan_result rerun_step(rerun *self, error *err);

/* Whether that input of the group has had a sample so far. */
bool rerun_has_seen(const rerun *self, uint16_t input);

typedef struct {
    matcher *matcher; /* the caller's now */
    int64_t last_us;  /* of the last sample that it took, or -END_OF_TIME_US */
    int64_t next_us;  /* of the first that it did not take, or END_OF_TIME_US */
} rerun_end;

/* Once it is done: what is needed to go on from there with new samples. */
rerun_end rerun_take_end(rerun *self);
