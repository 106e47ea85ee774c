/* Varints, and pieces that follow their size:
 *
 *     format, slice, closed, count of rows of totals
 *     for each row: bucket, a piece with the driver, a piece with the sums
 *     for each state: a piece with its name, its version, its size, a piece with its bytes
 *
 * A state's bytes are runs of a count of zeros and a piece. They are this build's own structs: a
 * cache, which recomputing replaces.
 */
#include "server/apps/snapshot.h"

#include <string.h>

enum { FORMAT = 1, FUSION_VERSION = 1, SHORTEST_ZERO_RUN = 3 };

static const application FUSION_PART = {"fusion", FUSION_VERSION, sizeof(fusion)};

/* NULL past the last. */
static const application *part_at(size_t index)
{
    return index == 0 ? &FUSION_PART : APPLICATIONS[index - 1];
}

size_t states_size(void)
{
    size_t size = 0;
    for (size_t i = 0; part_at(i); i++)
        size += state_room(part_at(i)->state_size);
    return size;
}

static void append_piece(buffer *out, bytes piece)
{
    buffer_append_varint(out, piece.size);
    buffer_append(out, piece.data, piece.size);
}

static bool take_piece(bytes *rest, bytes *piece)
{
    uint64_t size;
    return bytes_take_varint(rest, &size) && bytes_take(rest, size, piece);
}

static void squeeze(const uint8_t *state, size_t size, buffer *out)
{
    for (size_t done = 0;;) {
        size_t start = done;
        while (start < size && state[start] == 0)
            start++;
        if (start == size)
            return;
        size_t end = start;
        for (size_t at = start; at < size && at < end + SHORTEST_ZERO_RUN; at++)
            end = state[at] ? at + 1 : end;
        buffer_append_varint(out, start - done);
        append_piece(out, (bytes){state + start, end - start});
        done = end;
    }
}

static void expand(bytes runs, uint8_t *state, size_t size)
{
    uint64_t zeros;
    bytes piece;
    for (size_t done = 0; bytes_take_varint(&runs, &zeros) && take_piece(&runs, &piece) &&
                          zeros <= size - done && piece.size <= size - done - zeros;
         done += zeros + piece.size)
        memcpy(state + done + zeros, piece.data, piece.size);
}

void snapshot_write(const runner_memory *memory, buffer *out)
{
    buffer piece = {0};
    buffer_append_varint(out, FORMAT);
    buffer_append_varint(out, zigzag(memory->slice_us));
    buffer_append_varint(out, zigzag(memory->closed_us));
    buffer_append_varint(out, memory->totals.count);
    for (size_t i = 0; i < memory->totals.count; i++) {
        const sum_row *row = &memory->totals.rows[i];
        buffer_append_varint(out, zigzag(row->bucket_us));
        append_piece(out, bytes_of_text(row->driver));
        buffer_clear(&piece);
        total_sums_write(&row->sums, &piece);
        append_piece(out, buffer_bytes(&piece));
    }
    const uint8_t *state = memory->states;
    for (size_t i = 0; part_at(i); state += state_room(part_at(i++)->state_size)) {
        buffer_clear(&piece);
        squeeze(state, part_at(i)->state_size, &piece);
        if (piece.size == 0)
            continue;
        append_piece(out, bytes_of_text(part_at(i)->name));
        buffer_append_varint(out, part_at(i)->version);
        buffer_append_varint(out, part_at(i)->state_size);
        append_piece(out, buffer_bytes(&piece));
    }
    buffer_free(&piece);
}

static bool read_row(bytes *rest, sum_table *totals)
{
    uint64_t bucket;
    bytes name, sums;
    if (!bytes_take_varint(rest, &bucket) || !take_piece(rest, &name) ||
        name.size >= VIEW_NAME_SIZE || !take_piece(rest, &sums))
        return false;
    char driver[VIEW_NAME_SIZE] = {0};
    memcpy(driver, name.data, name.size);
    return total_sums_add(sum_table_open_row(totals, unzigzag(bucket), driver), sums);
}

static bool read_state(bytes *rest, uint8_t *states)
{
    uint64_t version, size;
    bytes name, runs;
    if (!take_piece(rest, &name) || !bytes_take_varint(rest, &version) ||
        !bytes_take_varint(rest, &size) || !take_piece(rest, &runs))
        return false;
    for (size_t i = 0; part_at(i); states += state_room(part_at(i++)->state_size))
        if (bytes_equal(name, bytes_of_text(part_at(i)->name)) && version == part_at(i)->version &&
            size == part_at(i)->state_size)
            expand(runs, states, size);
    return true;
}

void snapshot_read(bytes saved, runner_memory *memory)
{
    uint64_t format, slice, closed, rows;
    if (!bytes_take_varint(&saved, &format) || format != FORMAT ||
        !bytes_take_varint(&saved, &slice) || !bytes_take_varint(&saved, &closed) ||
        !bytes_take_varint(&saved, &rows))
        return;
    memory->slice_us = unzigzag(slice);
    memory->closed_us = unzigzag(closed);
    for (; rows > 0; rows--)
        if (!read_row(&saved, &memory->totals))
            return;
    while (read_state(&saved, memory->states))
        continue;
}
