/* Writes a Reply, in as few bytes as say it all, and never more than a datagram holds. */
#pragma once

#include "proto/exchange.pb-c.h"
#include "server/ingest/fleet.h"
#include "server/ingest/pacing.h"
#include "server/journal/mark.h"

/* What an Upload wants to know beside marks. Unlike the Upload, it is of a fixed size. */
typedef struct {
    uint32_t protocol; /* of its hello, or 0 */
    bool wants_time, wants_piece;
    content_hash item;
    uint32_t offset;
    size_t catalog_count;
    content_hash catalogs[RUNNING_MAX_CATALOGS];
} reply_questions;

/* False where it has none. */
bool reply_questions_of(const Wire__Upload *upload, reply_questions *questions);

typedef struct {
    const reply_questions *questions; /* may be NULL */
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
