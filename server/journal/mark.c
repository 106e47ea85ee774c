#include "server/journal/mark.h"

#include "common/base/memory.h"

#include <string.h>

void mark_free(lane_mark *self)
{
    free(self->runs);
    *self = (lane_mark){0};
}

bool mark_find_missing(const lane_mark *self, number_run within, number_run *missing)
{
    *missing = (number_run){MAX(within.first, self->through + 1), within.last};
    for (uint32_t i = 0; i < self->run_count; i++) {
        if (self->runs[i].first > missing->first) {
            missing->last = MIN(missing->last, self->runs[i].first - 1);
            break;
        }
        missing->first = MAX(missing->first, self->runs[i].last + 1);
    }
    return missing->first <= missing->last;
}

/* Makes room for `count` runs in place of those from `from` up to `to`. */
static void splice_runs(lane_mark *self, uint32_t from, uint32_t to, uint32_t count)
{
    uint32_t new_count = self->run_count - (to - from) + count;
    if (new_count > self->run_count)
        self->runs = memory_resize(self->runs, new_count, sizeof *self->runs);
    if (to < self->run_count)
        memmove(self->runs + from + count, self->runs + to,
                (self->run_count - to) * sizeof *self->runs);
    self->run_count = new_count;
}

static bool add_run(lane_mark *self, number_run added, uint32_t max_gaps)
{
    uint32_t from = 0;
    while (from < self->run_count && self->runs[from].last + 1 < added.first)
        from++;
    uint32_t to = from;
    for (; to < self->run_count && self->runs[to].first <= added.last + 1; to++)
        added = (number_run){MIN(added.first, self->runs[to].first),
                             MAX(added.last, self->runs[to].last)};
    if (added.first <= self->through + 1) {
        self->through = MAX(self->through, added.last);
        splice_runs(self, from, to, 0);
        return true;
    }
    if (from == to && self->run_count >= max_gaps)
        return false;
    splice_runs(self, from, to, 1);
    self->runs[from] = added;
    return true;
}

bool mark_add(lane_mark *self, number_run added)
{
    return add_run(self, added, MARK_MAX_GAPS);
}

bool mark_merge(lane_mark *self, number_run added)
{
    return add_run(self, added, MERGED_MAX_GAPS);
}

void mark_shorten(lane_mark *self)
{
    self->run_count = MIN(self->run_count, (uint32_t)MARK_MAX_GAPS);
}

size_t mark_lengths(const lane_mark *self, uint64_t lengths[2 * MARK_MAX_GAPS])
{
    size_t count = 0;
    uint64_t reached = self->through;
    for (uint32_t i = 0; i < self->run_count; i++) {
        lengths[count++] = self->runs[i].first - reached - 1;
        lengths[count++] = self->runs[i].last - self->runs[i].first + 1;
        reached = self->runs[i].last;
    }
    return count;
}

void mark_append(const lane_mark *self, buffer *out)
{
    buffer_append_varint(out, self->through);
    buffer_append_varint(out, self->run_count);
    for (uint32_t i = 0; i < self->run_count; i++) {
        uint64_t reached = i > 0 ? self->runs[i - 1].last : self->through;
        buffer_append_varint(out, self->runs[i].first - reached - 1);
        buffer_append_varint(out, self->runs[i].last - self->runs[i].first + 1);
    }
}

static bool take_number(bytes *rest, uint64_t *number)
{
    return bytes_take_varint(rest, number) && *number <= RECORD_MAX_NUMBER;
}

bool mark_take(lane_mark *self, bytes *rest)
{
    self->run_count = 0;
    uint64_t run_count, missing, stored;
    if (!take_number(rest, &self->through) || !take_number(rest, &run_count))
        return false;
    for (uint64_t reached = self->through; run_count > 0; run_count--) {
        if (!take_number(rest, &missing) || !take_number(rest, &stored) || stored == 0 ||
            !mark_merge(self, (number_run){reached + missing + 1, reached + missing + stored}))
            return false;
        reached += missing + stored;
    }
    return true;
}

bool record_numbers(const Wire__Record *record, number_run *numbers)
{
    uint64_t count = record->body_case == WIRE__RECORD__BODY_ABSENT ? record->absent->count : 1;
    *numbers = (number_run){record->number, record->number + count - 1};
    return (unsigned)record->lane < LANE_LIMIT && record->number >= 1 &&
           record->number <= RECORD_MAX_NUMBER && count >= 1 && count <= RECORD_MAX_NUMBER &&
           numbers->last <= RECORD_MAX_NUMBER;
}
