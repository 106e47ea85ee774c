/* A gap's samples are known only when the sample after it is, so the last fill limit's worth of
 * samples is held back, and the windows reach a little beyond the query at both ends.
 */
#include "server/stream/archive/scan.h"

#include "server/stream/archive/merge.h"
#include "server/stream/archive/window.h"
#include "server/stream/fill.h"

#include <string.h>

enum { FILL_SLICE = 1 << 16 };

typedef struct {
    uint16_t sender;
    fill_state state;
} sender_fill;

typedef ARRAY(sender_fill) signal_fill;

struct scan {
    scan_query query;
    selection signals;
    window stored;
    sample_span unfilled, ready;

    ARRAY(signal_fill) fills; /* by identity */
    sample_list filled;       /* those given out, or ready, and then those held back */
    size_t released;
};

scan *scan_open(history *store, shelf *catalogs, const scan_query *query)
{
    scan *self = memory_new(1, sizeof *self);
    self->query = *query;
    self->signals.patterns = query->signals;
    self->stored = (window){.store = store,
                            .catalogs = catalogs,
                            .signals = &self->signals,
                            .vehicle = query->vehicle,
                            .next_us = query->from_us - FILL_MEMORY * query->fill_limit_us,
                            .end_us = query->to_us + query->fill_limit_us};
    return self;
}

void scan_close(scan *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->fills.count; i++)
        free(self->fills.items[i].items);
    free(self->fills.items);
    free(self->filled.items);
    window_free(&self->stored);
    selection_free(&self->signals);
    free(self);
}

const selection *scan_signals(const scan *self)
{
    return &self->signals;
}

static fill_state *fill_of(scan *self, uint32_t identity, uint16_t sender)
{
    while (self->fills.count <= identity)
        array_push(&self->fills, (signal_fill){0});
    signal_fill *senders = &self->fills.items[identity];
    for (size_t i = 0; i < senders->count; i++)
        if (senders->items[i].sender == sender)
            return &senders->items[i].state;
    array_push(senders, (sender_fill){sender});
    return &senders->items[senders->count - 1].state;
}

static size_t count_before(const sample_list *samples, int64_t time_us)
{
    size_t count = samples->count;
    while (count > 0 && samples->items[count - 1].time_us >= time_us)
        count--;
    return count;
}

static void fill_slice(scan *self)
{
    sample_list *filled = &self->filled;
    filled->count -= self->released;
    if (self->released > 0)
        memmove(filled->items, filled->items + self->released, filled->count * sizeof(sample));
    for (size_t enough = filled->count + FILL_SLICE;
         self->unfilled.count > 0 && filled->count < enough; self->unfilled.count--) {
        const sample *next = self->unfilled.items++;
        const selected_signal *signal = &self->signals.signals.items[next->signal];
        fill_before(fill_of(self, signal->identity, next->sender), signal->def, next,
                    self->query.fill_limit_us, filled);
        array_push(filled, *next);
    }
    samples_order(filled, &self->signals);
    int64_t reached_us =
        self->unfilled.count ? self->unfilled.items->time_us : self->stored.next_us;
    self->released = count_before(filled, reached_us - self->query.fill_limit_us);
    size_t first = MIN(count_before(filled, self->query.from_us), self->released);
    self->ready = (sample_span){first < self->released ? filled->items + first : NULL,
                                self->released - first};
}

scan_result scan_next(scan *self, size_t most, sample_span *samples, error *err)
{
    *samples = (sample_span){0};
    if (self->ready.count == 0 && self->unfilled.count == 0) {
        if (self->stored.next_us >= self->stored.end_us)
            return SCAN_DONE;
        if (!window_advance(&self->stored, err))
            return SCAN_FAILED;
        sample_span stored = {self->stored.samples.items, self->stored.samples.count};
        *(self->query.fill_limit_us > 0 ? &self->unfilled : &self->ready) = stored;
    }
    if (self->ready.count == 0 && self->query.fill_limit_us > 0)
        fill_slice(self);
    if (self->ready.count > 0) {
        *samples = (sample_span){self->ready.items, MIN(most, self->ready.count)};
        self->ready.items += samples->count;
        self->ready.count -= samples->count;
    }
    return SCAN_MORE;
}
