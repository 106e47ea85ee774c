#include "server/cluster/journal/slices.h"

#include <string.h>

enum { MESSAGE_VERSION = 1, MAX_HEAD_SIZE = 24, MARKER_ROOM = 4096 };

void sliced_group_fill(sliced_group *self, const journal_entry *entries, size_t count,
                       unsigned partitions)
{
    size_t ends[PARTITION_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        ends[share_of(entries[i].vehicle, partitions) + 1]++;
    for (unsigned i = 1; i < partitions; i++)
        ends[i] += ends[i - 1];
    array_reserve(&self->sorted, count + 1);
    for (size_t i = 0; i < count; i++)
        self->sorted.items[ends[share_of(entries[i].vehicle, partitions)]++] = entries[i];
    buffer_clear(&self->slices);
    for (size_t i = 0, start = 0; i < partitions; start = ends[i++]) {
        if (ends[i] > start) {
            group_encode(self->sorted.items + start, ends[i] - start, &self->encoded);
            buffer_append(&self->slices, self->encoded.data, self->encoded.size);
        }
        self->starts[i + 1] = (uint32_t)self->slices.size;
    }
}

bytes sliced_group_at(const sliced_group *self, unsigned partition)
{
    uint32_t start = self->starts[partition];
    return (bytes){self->slices.data + start, self->starts[partition + 1] - start};
}

void sliced_group_free(sliced_group *self)
{
    buffer_free(&self->slices);
    buffer_free(&self->encoded);
    free(self->sorted.items);
}

void slice_message_add(buffer *message, journal_position position, bytes slice, size_t max_size)
{
    if (message->size + MAX_HEAD_SIZE > max_size)
        return;
    if (message->size == 0)
        buffer_append_varint(message, MESSAGE_VERSION);
    bool fits = message->size + slice.size + MARKER_ROOM <= max_size;
    buffer_append_varint(message, (uint64_t)position);
    buffer_append_varint(message, fits ? slice.size + 1 : 0);
    if (fits)
        buffer_append(message, slice.data, slice.size);
}

void slice_queue_free(slice_queue *self)
{
    for (size_t i = 0; i < self->waiting.count; i++)
        buffer_free(&self->waiting.items[i].content);
    free(self->waiting.items);
}

/* They wait with the next one last. */
void slice_queue_add(slice_queue *self, journal_position position, bytes slice)
{
    size_t at = 0;
    for (size_t end = self->waiting.count; at < end;) {
        size_t middle = (at + end) / 2;
        if (self->waiting.items[middle].position > position)
            at = middle + 1;
        else
            end = middle;
    }
    if (position <= self->passed ||
        (at < self->waiting.count && self->waiting.items[at].position == position))
        return;
    array_push(&self->waiting, (waiting_slice){0});
    waiting_slice *place = &self->waiting.items[at];
    memmove(place + 1, place, (self->waiting.count - 1 - at) * sizeof *place);
    *place = (waiting_slice){position};
    if (slice.size > 0)
        buffer_append(&place->content, slice.data, slice.size);
    self->waiting_bytes += sizeof *place + slice.size;
}

journal_position slice_queue_add_message(slice_queue *self, bytes message)
{
    uint64_t version, position, size;
    bytes slice = {0};
    journal_position highest = 0;
    if (!bytes_take_varint(&message, &version) || version != MESSAGE_VERSION)
        return 0;
    while (bytes_take_varint(&message, &position) && bytes_take_varint(&message, &size) &&
           (size == 0 || bytes_take(&message, size - 1, &slice))) {
        if (size == 0)
            self->overdue = MAX(self->overdue, (journal_position)position);
        else
            slice_queue_add(self, (journal_position)position, slice);
        highest = MAX(highest, (journal_position)position);
    }
    return highest;
}

bool slice_queue_pop(slice_queue *self, buffer *content)
{
    journal_position before = self->passed;
    buffer_clear(content);
    while (content->size == 0) {
        waiting_slice *next =
            self->waiting.count > 0 ? &self->waiting.items[self->waiting.count - 1] : NULL;
        if (!next || next->position > MAX(self->passed, self->whole) + 1) {
            self->passed = MAX(self->passed, self->whole);
            break;
        }
        self->passed = next->position;
        self->waiting_bytes -= sizeof *next + next->content.size;
        self->waiting.count--;
        buffer_free(content);
        *content = next->content;
    }
    return self->passed > before;
}
