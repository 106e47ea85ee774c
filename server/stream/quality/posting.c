#include "server/stream/quality/posting.h"

#include "server/stream/quality/coding.h"

enum { SHEETS_PER_WITHDRAWAL = 24 };

void posting_free(posting *self)
{
    free(self->suspects.items);
    sheet_free(&self->page);
    buffer_free(&self->encoded);
}

static void pass_to_ledger(posting *self, int minute, uint64_t key, const quality_counts *change,
                           int sign)
{
    uint64_t cohort = self->page.cohorts[minute];
    rollup *sums = ledger_change(self->ledger, cohort, SPAN_MINUTE, self->hour + minute);
    counts_add(&rollup_row_of(sums, key)->counts, change, sign);
    if (sign * counts_invalid(change) > 0)
        array_push(&self->suspects, (suspect){cohort, key, self->hour + minute});
}

static void change_window(posting *self, sheet_row *row, int minute, const quality_counts *change)
{
    counts_add(sheet_window(row, minute), change, 1);
    pass_to_ledger(self, minute, row->key, change, 1);
}

static void pass_minute(posting *self, int minute, int sign)
{
    for (size_t i = 0; i < self->page.rows.count; i++) {
        const sheet_row *row = &self->page.rows.items[i];
        if (!(sheet_minutes(row) >> minute & 1))
            continue;
        quality_counts counts = sheet_get(row, minute);
        pass_to_ledger(self, minute, row->key, &counts, sign);
    }
}

static void move_minute(posting *self, int minute, uint64_t cohort)
{
    pass_minute(self, minute, -1);
    self->page.cohorts[minute] = cohort;
    pass_minute(self, minute, 1);
}

static uint64_t cohort_key(posting *self, const char *version)
{
    buffer_clear(&self->encoded);
    buffer_append(&self->encoded, self->model, strlen(self->model) + 1);
    buffer_append(&self->encoded, version, strlen(version));
    content_hash hash = hash_bytes(buffer_bytes(&self->encoded));
    uint64_t key = 0;
    take_key(&(bytes){hash.data, HASH_SIZE}, &key);
    return key;
}

/* The vehicle's own software stands before the agent's. */
static version_report version_before(const posting *self, int64_t time_us)
{
    for (int kind = VERSION_KINDS; kind-- > 0;) {
        version_report report = {(version_kind)kind};
        if (history_get_version(self->ledger->store, self->vehicle, time_us, &report))
            return report;
    }
    return (version_report){.time_us = self->hour * MINUTE_US};
}

static void assign_cohorts(posting *self)
{
    for (int minute = SPAN_HOUR - 1; minute >= 0;) {
        version_report report = version_before(self, (self->hour + minute + 1) * MINUTE_US);
        uint64_t cohort = cohort_key(self, report.version);
        if (self->page.cohorts[minute] != cohort)
            history_put_label(self->ledger->store, LABEL_COHORT, cohort, self->model,
                              report.version);
        for (; minute >= 0 && self->hour + minute >= minute_of(report.time_us); minute--)
            if (self->page.cohorts[minute] != cohort)
                move_minute(self, minute, cohort);
    }
}

static void open_sheet(posting *self, int32_t minute)
{
    self->hour = span_start(minute, SPAN_HOUR);
    history_get_sheet(self->ledger->store, self->vehicle, self->hour, &self->encoded);
    if (!sheet_read(&self->page, buffer_bytes(&self->encoded)))
        history_report_damage(self->ledger->store, "a quality sheet");
    assign_cohorts(self);
}

static void close_sheet(posting *self)
{
    sheet_write(&self->page, &self->encoded);
    history_put_sheet(self->ledger->store, self->vehicle, self->hour, self->ledger->received_us,
                      buffer_bytes(&self->encoded));
}

static int32_t next_sheet(const posting *self, int32_t minute)
{
    return history_next_sheet(self->ledger->store, self->vehicle, span_start(minute, SPAN_HOUR));
}

static void add_pick(posting *self, uint64_t key, const sketch_note *picked)
{
    uint64_t cohort = self->page.cohorts[picked->minute - self->hour];
    rollup_row *row =
        rollup_row_of(ledger_change(self->ledger, cohort, SPAN_HOUR, self->hour), key);
    if (picked->value != NO_BUCKET)
        sketch_add(&row->values, picked->value, 1);
    if (picked->delay_s != NO_BUCKET)
        sketch_add(&row->delays_s, picked->delay_s, 1);
}

void posting_add(posting *self, const tally *live)
{
    for (size_t i = 0; i < live->names.count; i++)
        history_put_label(self->ledger->store, LABEL_SIGNAL, live->names.items[i].key,
                          live->names.items[i].name, "");
    const tally_track *tracks = live->tracks.items;
    /* A sample that was picked was also counted, so no pick lies in an hour without counts. */
    for (size_t next = 0, next_pick = 0; next < live->counts.count;) {
        open_sheet(self, live->counts.items[next].minute);
        int32_t end = self->hour + SPAN_HOUR;
        for (; next < live->counts.count && live->counts.items[next].minute < end; next++) {
            const count_note *noted = &live->counts.items[next];
            quality_counts change = {0};
            change.of[noted->kind == COUNT_LATE ? COUNT_DUPLICATE : noted->kind] = noted->count;
            change_window(self, sheet_row_of(&self->page, tracks[noted->track].key),
                          noted->minute - self->hour, &change);
        }
        for (; next_pick < live->picks.count && live->picks.items[next_pick].minute < end;
             next_pick++)
            add_pick(self, tracks[live->picks.items[next_pick].track].key,
                     &live->picks.items[next_pick]);
        close_sheet(self);
    }
}

/* The index of its first note from that minute on. */
static size_t first_note(const tally *source, int32_t minute)
{
    size_t low = 0;
    for (size_t high = source->counts.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (source->counts.items[middle].minute < minute)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Sums a minute's notes: those of late samples, or all the others. */
static void gather(const tally *source, int32_t minute, bool takes_late, rollup *sums)
{
    for (size_t i = first_note(source, minute);
         i < source->counts.count && source->counts.items[i].minute == minute; i++) {
        const count_note *noted = &source->counts.items[i];
        if ((noted->kind == COUNT_LATE) == takes_late)
            rollup_row_of(sums, source->tracks.items[noted->track].key)->counts.of[noted->kind] +=
                noted->count;
    }
}

/* What came and did not add to history is a duplicate. `found` has as late all that came so. */
static quality_counts reconcile(const quality_counts *known, quality_counts found,
                                bool has_lost_samples)
{
    int64_t added = found.of[COUNT_RECEIVED] - known->of[COUNT_RECEIVED];
    int64_t late = known->of[COUNT_LATE] + CLAMP(added, 0, found.of[COUNT_LATE]);
    found.of[COUNT_LATE] = MIN(late, found.of[COUNT_RECEIVED]);
    found.of[COUNT_DUPLICATE] = has_lost_samples ? 0 : MAX(known->of[COUNT_DUPLICATE] - added, 0);
    return found;
}

static void replace_minute(posting *self, const replacement *order, int minute)
{
    rollup found = {0};
    gather(order->recount, self->hour + minute, false, &found);
    gather(order->live, self->hour + minute, true, &found);
    for (size_t i = 0; i < self->page.rows.count; i++)
        if (sheet_minutes(&self->page.rows.items[i]) >> minute & 1)
            rollup_row_of(&found, self->page.rows.items[i].key);
    for (size_t i = 0; i < found.count; i++) {
        sheet_row *row = sheet_row_of(&self->page, found.items[i].key);
        quality_counts known = sheet_get(row, minute);
        quality_counts change = reconcile(&known, found.items[i].counts, order->has_lost_samples);
        if (memcmp(&change, &known, sizeof known) == 0)
            continue;
        counts_add(&change, &known, -1);
        change_window(self, row, minute, &change);
    }
    rollup_free(&found);
}

void posting_replace(posting *self, const replacement *order)
{
    const tally *recount = order->recount;
    for (int32_t next = order->first_minute; next <= order->last_minute;) {
        size_t index = first_note(recount, next);
        int32_t noted =
            index < recount->counts.count ? recount->counts.items[index].minute : INT32_MAX;
        int32_t stored = next_sheet(self, next);
        next = MAX(next, MIN(noted, stored));
        if (next > order->last_minute)
            return;
        open_sheet(self, next);
        for (; next <= order->last_minute && next < self->hour + SPAN_HOUR; next++)
            replace_minute(self, order, next - self->hour);
        close_sheet(self);
    }
}

void posting_regroup(posting *self, int32_t first_minute, int32_t last_minute)
{
    for (int32_t next = next_sheet(self, first_minute); next != INT32_MAX && next <= last_minute;
         next = next_sheet(self, next + SPAN_HOUR)) {
        open_sheet(self, next);
        close_sheet(self);
    }
}

size_t posting_withdraw(history *store, uint32_t vehicle)
{
    ledger sums = {store};
    posting self = {&sums, vehicle};
    size_t count = 0;
    history_lock_vehicle(store, vehicle);
    for (; count < SHEETS_PER_WITHDRAWAL; count++) {
        self.hour = history_next_sheet(store, vehicle, INT32_MIN);
        if (self.hour == INT32_MAX)
            break;
        history_get_sheet(store, vehicle, self.hour, &self.encoded);
        bool is_whole = sheet_read(&self.page, buffer_bytes(&self.encoded));
        for (int minute = 0; is_whole && minute < SPAN_HOUR; minute++)
            pass_minute(&self, minute, -1);
        history_put_sheet(store, vehicle, self.hour, 0, (bytes){0});
    }
    ledger_flush(&sums);
    posting_free(&self);
    return count;
}
