/* Stages the records of the events lane, which each stand alone. */
#pragma once

#include "agent/spool/spool.h"
#include "common/signal/event.h"

/* A record's time is the given one plus the offset: UTC, or since `boot` where that is not 0. */
typedef struct {
    uint64_t boot;
    int64_t offset_us;
} time_base;

/* Long texts are cut to fit a record. */
void notice_event(spool *store, const vehicle_event *event, time_base base);
void notice_health(spool *store, Wire__Health *health, int64_t time_us, time_base base);
void notice_clock(spool *store, uint64_t boot, int64_t offset_us, bool estimated);
void notice_catalog(spool *store, const content_hash *hash, bytes item);

/* A record without a body, in any lane: it tells the server that the lane's last chain is whole. */
void notice_end(spool *store, Wire__Lane lane);
