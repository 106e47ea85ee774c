#include "server/stream/pipeline/reorder.h"

#include <string.h>

void batch_free(batch *self)
{
    shelf_return(self->catalog);
    free(self->samples);
}

void reorder_free(reorder *self)
{
    for (size_t i = 0; i < self->waiting.count; i++)
        batch_free(&self->waiting.items[i].batch);
    free(self->waiting.items);
}

static bool is_in_turn(const reorder *self, uint64_t number, const lane_mark *seen)
{
    number_run missing;
    return !mark_find_missing(seen, (number_run){self->released + 1, number - 1}, &missing);
}

bool reorder_pass(reorder *self, const batch *next, const lane_mark *seen, int64_t now_us)
{
    size_t place = self->waiting.count;
    while (place > 0 && self->waiting.items[place - 1].batch.number > next->number)
        place--;
    if (place == 0 && is_in_turn(self, next->number, seen)) {
        self->released = MAX(self->released, next->number);
        return true;
    }
    waiting_batch kept = {*next, now_us};
    kept.batch.catalog = shelf_share(next->catalog);
    kept.batch.samples = memory_copy(next->samples, next->count * sizeof(sample));
    array_reserve(&self->waiting, self->waiting.count + 1);
    memmove(self->waiting.items + place + 1, self->waiting.items + place,
            (self->waiting.count++ - place) * sizeof kept);
    self->waiting.items[place] = kept;
    self->sample_count += next->count;
    return false;
}

/* Any that is overdue takes those before it along. A clock that stepped back ends the wait too. */
static bool has_waited(const reorder *self, int64_t now_us, int64_t wait_us)
{
    for (size_t i = 0; i < self->waiting.count; i++)
        if (llabs(now_us - self->waiting.items[i].since_us) >= wait_us)
            return true;
    return self->sample_count > REORDER_MAX_SAMPLES;
}

bool reorder_pop(reorder *self, const lane_mark *seen, int64_t now_us, int64_t wait_us, batch *due)
{
    if (self->waiting.count == 0)
        return false;
    *due = self->waiting.items[0].batch;
    if (!is_in_turn(self, due->number, seen) && !has_waited(self, now_us, wait_us))
        return false;
    memmove(self->waiting.items, self->waiting.items + 1,
            --self->waiting.count * sizeof *self->waiting.items);
    self->released = MAX(self->released, due->number);
    self->sample_count -= due->count;
    return true;
}
