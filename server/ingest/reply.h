/* Writes a Reply, in as few bytes as say it all, and never more than a datagram holds. */
#pragma once

#include "proto/exchange.pb-c.h"
#include "server/ingest/fleet.h"
#include "server/ingest/pacing.h"
#include "server/journal/mark.h"

typedef struct {
    const Wire__Upload *upload; /* what is answered */
    uint32_t vehicle;
    uint64_t other_epoch;      /* of the marks; 0 where it is the connection's */
    const lane_mark *marks;    /* of all lanes */
    uint32_t lanes;            /* a bit for each mark to tell */
    const link_orders *orders; /* may be NULL */
    pacing pace;
    int64_t utc_us;
} reply_content;

/* Replaces what `out` holds. What does not fit is the far end of marks' runs, and of a piece. */
void reply_write(const reply_content *content, const fleet_hooks *fleet, buffer *out);
