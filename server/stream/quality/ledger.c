#include "server/stream/quality/ledger.h"

enum { MAX_ENTRIES = 256 };

void ledger_clear(ledger *self)
{
    for (size_t i = 0; i < self->entries.count; i++) {
        rollup_free(&self->entries.items[i].change);
        buffer_free(&self->entries.items[i].stored);
    }
    free(self->entries.items);
    *self = (ledger){self->store, self->received_us};
}

static ledger_entry *entry_of(ledger *self, uint64_t cohort, span_minutes span, int32_t minute)
{
    rollup_name name = {cohort, (int32_t)span, span_start(minute, span)};
    for (size_t i = self->entries.count; i-- > 0;) {
        const rollup_name *known = &self->entries.items[i].name;
        if (known->minute == name.minute && known->cohort == cohort && known->span == name.span)
            return &self->entries.items[i];
    }
    array_push(&self->entries, (ledger_entry){name});
    return &self->entries.items[self->entries.count - 1];
}

static bytes stored_of(ledger *self, ledger_entry *entry)
{
    if (!entry->has_stored)
        history_get_rollup(self->store, &entry->name, &entry->stored);
    entry->has_stored = true;
    return buffer_bytes(&entry->stored);
}

static ledger_entry *open_entry(ledger *self, uint64_t cohort, span_minutes span, int32_t minute)
{
    if (self->entries.count >= MAX_ENTRIES)
        ledger_flush(self);
    return entry_of(self, cohort, span, minute);
}

rollup *ledger_change(ledger *self, uint64_t cohort, span_minutes span, int32_t minute)
{
    return &open_entry(self, cohort, span, minute)->change;
}

quality_counts ledger_window(ledger *self, uint64_t cohort, int32_t minute, uint64_t key)
{
    ledger_entry *entry = open_entry(self, cohort, SPAN_MINUTE, minute);
    quality_counts counts;
    if (!rollup_peek(stored_of(self, entry), key, &counts))
        history_report_damage(self->store, "a quality roll-up");
    if (entry->change.count > 0)
        counts_add(&counts, &rollup_row_of(&entry->change, key)->counts, 1);
    return counts;
}

static void carry(ledger *self, span_minutes from, span_minutes into)
{
    for (size_t i = 0, count = self->entries.count; i < count; i++) {
        ledger_entry source = self->entries.items[i]; /* a copy, as the entries may move */
        if (source.name.span == (int32_t)from && source.change.count > 0)
            rollup_merge(&entry_of(self, source.name.cohort, into, source.name.minute)->change,
                         &source.change);
    }
}

static int by_lock_order(const void *a, const void *b)
{
    int32_t left = cohort_lock_order(((const ledger_entry *)a)->name.cohort);
    int32_t right = cohort_lock_order(((const ledger_entry *)b)->name.cohort);
    return (left > right) - (left < right);
}

static void lock_changed(ledger *self, bool is_last)
{
    if (self->entries.count > 0)
        qsort(self->entries.items, self->entries.count, sizeof *self->entries.items, by_lock_order);
    const ledger_entry *locked = NULL;
    for (size_t i = 0; i < self->entries.count; i++) {
        ledger_entry *entry = &self->entries.items[i];
        entry->has_stored = false; /* another writer may have changed it since */
        if (entry->change.count == 0 || (locked && by_lock_order(locked, entry) == 0))
            continue;
        if (is_last)
            history_lock_cohort(self->store, entry->name.cohort);
        else
            history_lock_fleet_rows(self->store);
        locked = entry;
    }
}

static void write_changes(ledger *self, bool is_last)
{
    lock_changed(self, is_last);
    carry(self, SPAN_MINUTE, SPAN_HOUR);
    carry(self, SPAN_HOUR, SPAN_DAY);
    for (size_t i = 0; i < self->entries.count; i++) {
        ledger_entry *entry = &self->entries.items[i];
        if (entry->change.count == 0)
            continue;
        rollup sum = {0};
        if (!rollup_read(&sum, stored_of(self, entry)))
            history_report_damage(self->store, "a quality roll-up");
        rollup_merge(&sum, &entry->change);
        rollup_write(&sum, &entry->stored);
        rollup_free(&sum);
        history_put_rollup(self->store, &entry->name, self->received_us,
                           buffer_bytes(&entry->stored));
    }
    ledger_clear(self);
}

void ledger_flush(ledger *self)
{
    write_changes(self, false);
}

void ledger_finish(ledger *self)
{
    write_changes(self, true);
}
