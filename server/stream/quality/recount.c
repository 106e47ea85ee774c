#include "server/stream/quality/recount.h"

#include "server/stream/archive/scan.h"

enum { SAMPLES_PER_STEP = 4096, MINUTES_PER_POSTING = 2 * SPAN_HOUR };

/* Posts the windows that no later sample can change, once there are many. */
static void post_finished(const recount_order *order, tally *counted, replacement *rest)
{
    int32_t open_minute = minute_of(counted->newest_us) - TALLY_REACH_MINUTES;
    if (!counted->has_samples || open_minute - rest->first_minute < MINUTES_PER_POSTING)
        return;
    replacement part = *rest;
    part.last_minute = MIN(rest->last_minute, open_minute - 1);
    tally_close(counted);
    posting_replace(order->target, &part);
    tally_drop_counts(counted, open_minute);
    rest->first_minute = open_minute;
}

static void recount_minutes(const recount_order *order, int32_t first_minute, int32_t last_minute)
{
    scan_query query = {.vehicle = order->target->vehicle,
                        .from_us = (first_minute - TALLY_REACH_MINUTES) * MINUTE_US,
                        .to_us = (last_minute + 1 + TALLY_REACH_MINUTES) * MINUTE_US,
                        .fill_limit_us = order->fill_limit_us,
                        .cleans = true};
    scan *reading = scan_open(order->target->ledger->store, order->catalogs, &query);
    tally counted = {0};
    replacement rest = {&counted, order->live, first_minute, last_minute, order->has_lost_samples};
    sample_span next;
    while (scan_next(reading, SAMPLES_PER_STEP, &next, &(error){0}) == SCAN_MORE) {
        const selected_signal *signals = scan_signals(reading)->signals.items;
        for (const sample *item = next.items; next.count > 0; next.count--, item++)
            tally_take(&counted,
                       &(tally_input){item, signals[item->signal].def, signals[item->signal].key});
        post_finished(order, &counted, &rest);
    }
    scan_close(reading);
    tally_close(&counted);
    posting_replace(order->target, &rest);
    if (order->live->newest_us >= query.from_us && order->live->newest_us < query.to_us)
        tally_adopt(order->live, &counted);
    tally_free(&counted);
}

void recount(const recount_order *order, const stretch_set *changed)
{
    const stretch *end = changed->items + changed->count;
    for (const stretch *next = changed->items; next < end;) {
        int32_t first_minute = minute_of(next->from_us), last_minute = first_minute;
        /* Stretches that would read the same samples are one. */
        for (; next < end && minute_of(next->from_us) <= last_minute + 4 * TALLY_REACH_MINUTES;
             next++)
            last_minute = minute_of(next->to_us);
        recount_minutes(order, first_minute - TALLY_REACH_MINUTES,
                        last_minute + TALLY_REACH_MINUTES);
    }
}
