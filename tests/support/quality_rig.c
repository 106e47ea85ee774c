#include "tests/support/quality_rig.h"

#include "tests/support/unit.h"

#include <inttypes.h>

static void put_count(buffer *out, char initial, int64_t count)
{
    if (count != 0)
        buffer_printf(out, " %c%" PRId64, initial, count);
}

static void put_row(buffer *out, const summary_row *row, span_minutes step, bool has_arrivals)
{
    const quality_counts *counts = &row->sums.counts;
    if (step)
        buffer_printf(out, "%d ", row->minute - span_start(minute_of(RIG_START_US), step));
    buffer_printf(out, "%s%s%s: %" PRId64 " %" PRId64, row->signal ? row->signal : "",
                  row->version && *row->version ? " " : "", row->version ? row->version : "",
                  counts_expected(counts), counts->of[COUNT_RECEIVED]);
    put_count(out, 'm', counts->of[COUNT_MISSING]);
    put_count(out, 'i', counts_invalid(counts));
    put_count(out, 'o', counts->of[COUNT_OUTLIER]);
    put_count(out, 'f', counts->of[COUNT_FILLED]);
    put_count(out, 'd', has_arrivals ? counts->of[COUNT_DUPLICATE] : 0);
    put_count(out, 'l', has_arrivals ? counts->of[COUNT_LATE] : 0);
    buffer_printf(out, "\n");
}

const char *rig_summary(stream_rig *self, summary_query query, bool has_arrivals)
{
    if (query.to_us == 0) {
        query.from_us = -END_OF_TIME_US;
        query.to_us = END_OF_TIME_US;
    }
    summary found = {0};
    error err;
    if (!worker_save_all(self->worker, &err) ||
        summary_read(&found, self->host.store, &query, &err) != SUMMARY_OK)
        fail_msg("%s", err.text);
    buffer_clear(&self->text);
    for (size_t i = 0; i < found.rows.count; i++)
        put_row(&self->text, found.rows.items[i], query.step, has_arrivals);
    summary_free(&found);
    return buffer_text(&self->text);
}

const char *rig_quality(stream_rig *self)
{
    const span_minutes steps[] = {0, SPAN_DAY, SPAN_HOUR, SPAN_MINUTE};
    summary_query query = {.by_signal = true, .by_version = true};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        query.step = steps[i];
        query.vehicle = 0;
        char *rolled_up = text_copy(rig_summary(self, query, true));
        query.vehicle = RIG_VEHICLE;
        assert_string_equal(rolled_up, rig_summary(self, query, true));
        free(rolled_up);
    }
    return rig_summary(self, query, false);
}
