/* Writes what a tally noted into a vehicle's sheets, and the same changes into the ledger. Every
 * sheet that it opens has its windows put under the cohorts that the vehicle was in at their ends.
 * Failures stick to the store.
 */
#pragma once

#include "server/stream/quality/ledger.h"
#include "server/stream/quality/sheet.h"
#include "server/stream/quality/tally.h"

/* A cohort's window, whose invalid count has grown. */
typedef struct {
    uint64_t cohort, key;
    int32_t minute;
} suspect;

/* Starts with the first three. One serves many vehicles in turn. */
typedef struct {
    ledger *ledger;
    uint32_t vehicle;
    const char *model;

    ARRAY(suspect) suspects; /* the caller empties it */
    int32_t hour;            /* the first minute of the open sheet */
    sheet page;
    buffer encoded;
} posting;

void posting_free(posting *self);

/* Adds a closed tally's notes. Those that may be late count as duplicates until their recount. */
void posting_add(posting *self, const tally *live);

typedef struct {
    const tally *recount; /* closed */
    const tally *live;    /* that has been added */
    int32_t first_minute, last_minute;
    bool has_lost_samples; /* so that no longer being there makes none a duplicate */
} replacement;

/* Makes those windows agree with a recount from history. */
void posting_replace(posting *self, const replacement *order);

/* After the vehicle's versions have changed in that stretch. */
void posting_regroup(posting *self, int32_t first_minute, int32_t last_minute);

/* For an erasure, inside a transaction that has no other ledger's changes pending. Deletes some of
 * the vehicle's sheets, takes their counts out of the roll-ups, and gives how many. */
size_t posting_withdraw(history *store, uint32_t vehicle);
