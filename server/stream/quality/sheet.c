#include "server/stream/quality/sheet.h"

#include "server/stream/quality/coding.h"

enum { FORMAT_VERSION = 1, FIRST_SLOTS = 64 };

#define BIT(minute) (UINT64_C(1) << (minute))

void sheet_free(sheet *self)
{
    free(self->rows.items);
    free(self->slots);
    *self = (sheet){0};
}

/* The row's slot, or the empty one where it belongs. Keys are hashes already. */
static uint32_t *slot_of(const sheet *self, uint64_t key)
{
    for (uint64_t place = key;; place++) {
        uint32_t *slot = &self->slots[place & (self->slot_count - 1)];
        if (!*slot || self->rows.items[*slot - 1].key == key)
            return slot;
    }
}

static void index_rows(sheet *self, size_t slot_count)
{
    free(self->slots);
    self->slots = memory_new(slot_count, sizeof *self->slots);
    self->slot_count = slot_count;
    for (size_t i = 0; i < self->rows.count; i++)
        *slot_of(self, self->rows.items[i].key) = (uint32_t)i + 1;
}

static sheet_row *add_row(sheet *self, uint64_t key)
{
    if (2 * self->rows.count >= self->slot_count)
        index_rows(self, MAX(2 * self->slot_count, FIRST_SLOTS));
    array_reserve(&self->rows, self->rows.count + 1);
    sheet_row *row = &self->rows.items[self->rows.count++];
    row->key = key;
    row->usual = 0;
    row->usual_minutes = row->own_minutes = 0;
    *slot_of(self, key) = (uint32_t)self->rows.count;
    return row;
}

sheet_row *sheet_row_of(sheet *self, uint64_t key)
{
    uint32_t number = self->slots ? *slot_of(self, key) : 0;
    return number ? &self->rows.items[number - 1] : add_row(self, key);
}

quality_counts sheet_get(const sheet_row *row, int minute)
{
    if (row->own_minutes & BIT(minute))
        return row->windows[minute];
    return (quality_counts){{[COUNT_RECEIVED] = row->usual_minutes & BIT(minute) ? row->usual : 0}};
}

quality_counts sheet_sum(const sheet_row *row, uint64_t minutes)
{
    int64_t usual_windows = __builtin_popcountll(row->usual_minutes & minutes);
    quality_counts sum = {{[COUNT_RECEIVED] = usual_windows * row->usual}};
    int minute;
    FOR_EACH_MINUTE (minute, row->own_minutes & minutes)
        counts_add(&sum, &row->windows[minute], 1);
    return sum;
}

quality_counts *sheet_window(sheet_row *row, int minute)
{
    row->windows[minute] = sheet_get(row, minute);
    row->own_minutes |= BIT(minute);
    row->usual_minutes &= ~BIT(minute);
    return &row->windows[minute];
}

static bool read_cohorts(sheet *self, bytes *rest)
{
    uint64_t length, cohort;
    for (uint64_t minute = 0; minute < SPAN_HOUR;) {
        if (!bytes_take_varint(rest, &length) || !take_key(rest, &cohort) ||
            length > SPAN_HOUR - minute)
            return false;
        for (; length > 0; length--)
            self->cohorts[minute++] = cohort;
    }
    return true;
}

static bool read_row(sheet *self, bytes *rest, uint64_t *minutes)
{
    uint64_t key, fields[3], minute;
    if (!take_key(rest, &key) || !take_varints(rest, fields, COUNT_OF(fields)))
        return false;
    sheet_row *row = add_row(self, key);
    row->usual = (uint32_t)fields[0];
    row->usual_minutes = *minutes ^= fields[1];
    for (uint64_t i = 0; i < fields[2]; i++) {
        if (!bytes_take_varint(rest, &minute) || minute >= SPAN_HOUR ||
            !take_counts(rest, &row->windows[minute]))
            return false;
        row->own_minutes |= BIT(minute);
    }
    return row->usual_minutes >> SPAN_HOUR == 0;
}

bool sheet_read(sheet *self, bytes content)
{
    memset(self->cohorts, 0, sizeof self->cohorts);
    self->rows.count = 0;
    index_rows(self, FIRST_SLOTS);
    uint64_t version, minutes = 0;
    bool is_whole =
        content.size == 0 || (bytes_take_varint(&content, &version) && version == FORMAT_VERSION &&
                              read_cohorts(self, &content));
    while (is_whole && content.size > 0)
        is_whole = read_row(self, &content, &minutes);
    return is_whole;
}

static bool has_faults(const quality_counts *counts)
{
    int64_t any = 0;
    for (int kind = COUNT_RECEIVED + 1; kind < COUNT_KINDS; kind++)
        any |= counts->of[kind];
    return any != 0;
}

/* By a majority vote among the windows without faults. */
static uint32_t usual_count(const sheet_row *row)
{
    int64_t leader = row->usual;
    int lead = __builtin_popcountll(row->usual_minutes), minute;
    FOR_EACH_MINUTE (minute, row->own_minutes) {
        int64_t received = row->windows[minute].of[COUNT_RECEIVED];
        if (received == 0 || received > UINT32_MAX || has_faults(&row->windows[minute]))
            continue;
        leader = lead == 0 ? received : leader;
        lead += received == leader ? 1 : -1;
    }
    return (uint32_t)leader;
}

/* Leaves only the exceptions with counts of their own. */
static void fold(sheet_row *row)
{
    int minute;
    uint32_t usual = usual_count(row);
    FOR_EACH_MINUTE (minute, usual == row->usual ? 0 : row->usual_minutes)
        sheet_window(row, minute);
    row->usual = usual;
    FOR_EACH_MINUTE (minute, row->own_minutes) {
        int64_t received = row->windows[minute].of[COUNT_RECEIVED];
        if ((received != 0 && received != usual) || has_faults(&row->windows[minute]))
            continue;
        row->own_minutes &= ~BIT(minute);
        row->usual_minutes |= received ? BIT(minute) : 0;
    }
}

static void write_cohorts(const sheet *self, buffer *out)
{
    for (int start = 0, end = 0; start < SPAN_HOUR; start = end) {
        while (end < SPAN_HOUR && self->cohorts[end] == self->cohorts[start])
            end++;
        buffer_append_varint(out, (uint64_t)(end - start));
        put_key(out, self->cohorts[start]);
    }
}

void sheet_write(sheet *self, buffer *out)
{
    buffer_clear(out);
    buffer_append_varint(out, FORMAT_VERSION);
    write_cohorts(self, out);
    size_t head_size = out->size;
    uint64_t minutes = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        sheet_row *row = &self->rows.items[i];
        fold(row);
        if (!sheet_minutes(row))
            continue;
        put_key(out, row->key);
        const uint64_t fields[] = {row->usual, row->usual_minutes ^ minutes,
                                   (uint64_t)__builtin_popcountll(row->own_minutes)};
        put_varints(out, fields, COUNT_OF(fields));
        minutes = row->usual_minutes;
        int minute;
        FOR_EACH_MINUTE (minute, row->own_minutes) {
            buffer_append_varint(out, (uint64_t)minute);
            put_counts(out, &row->windows[minute]);
        }
    }
    if (out->size == head_size)
        buffer_clear(out);
}
