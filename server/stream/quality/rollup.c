#include "server/stream/quality/rollup.h"

#include "server/stream/quality/coding.h"

enum { FORMAT_VERSION = 1 };

void rollup_free(rollup *self)
{
    for (size_t i = 0; i < self->count; i++) {
        free(self->items[i].values.items);
        free(self->items[i].delays_s.items);
    }
    free(self->items);
    *self = (rollup){0};
}

rollup_row *rollup_row_of(rollup *self, uint64_t key)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (self->items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == self->count || self->items[low].key != key) {
        array_reserve(self, self->count + 1);
        memmove(self->items + low + 1, self->items + low,
                (self->count++ - low) * sizeof *self->items);
        self->items[low] = (rollup_row){key};
    }
    return &self->items[low];
}

void rollup_row_merge(rollup_row *self, const rollup_row *other)
{
    counts_add(&self->counts, &other->counts, 1);
    sketch_merge(&self->values, &other->values);
    sketch_merge(&self->delays_s, &other->delays_s);
}

void rollup_merge(rollup *self, const rollup *other)
{
    for (size_t i = 0; i < other->count; i++)
        rollup_row_merge(rollup_row_of(self, other->items[i].key), &other->items[i]);
}

static bool take_version(bytes *content)
{
    uint64_t version;
    return content->size == 0 ||
           (bytes_take_varint(content, &version) && version == FORMAT_VERSION);
}

bool rollup_read(rollup *self, bytes content)
{
    bool is_whole = take_version(&content);
    while (is_whole && content.size > 0) {
        uint64_t key;
        quality_counts counts;
        if (!take_key(&content, &key) || !take_counts(&content, &counts))
            return false;
        rollup_row *row = rollup_row_of(self, key);
        counts_add(&row->counts, &counts, 1);
        is_whole = sketch_take(&row->values, &content) && sketch_take(&row->delays_s, &content);
    }
    return is_whole;
}

bool rollup_peek(bytes content, uint64_t key, quality_counts *counts)
{
    bool is_whole = take_version(&content);
    for (uint64_t found; is_whole && content.size > 0;) {
        is_whole = take_key(&content, &found) && take_counts(&content, counts);
        if (is_whole && found == key)
            return true;
        for (int sketches = 0; sketches < 2; sketches++)
            is_whole = is_whole && sketch_take(NULL, &content);
    }
    *counts = (quality_counts){0};
    return is_whole;
}

static bool has_counts(const rollup_row *row)
{
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        if (row->counts.of[kind] > 0)
            return true;
    return false;
}

void rollup_write(const rollup *self, buffer *out)
{
    buffer_clear(out);
    for (size_t i = 0; i < self->count; i++) {
        const rollup_row *row = &self->items[i];
        if (!has_counts(row))
            continue;
        if (out->size == 0)
            buffer_append_varint(out, FORMAT_VERSION);
        put_key(out, row->key);
        put_counts(out, &row->counts);
        sketch_write(&row->values, out);
        sketch_write(&row->delays_s, out);
    }
}
