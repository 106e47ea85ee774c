/* A gap's samples are known only some time after it, so the last of the samples are held back. The
 * windows reach beyond the query at both ends, by as much as repair remembers and foresees.
 */
#include "server/stream/archive/scan.h"

#include "server/stream/archive/merge.h"
#include "server/stream/archive/scan_repair.h"
#include "server/stream/archive/window.h"

#include <string.h>

enum { REPAIR_SLICE = 1 << 16 };

typedef struct {
    uint16_t sender;
    track_repair state;
} sender_track;

typedef struct {
    signal_role role;
    bool is_asked_for;
    ARRAY(sender_track) senders; /* under the signal's identity only */
} scanned_signal;

struct scan {
    scan_query query;
    bool repairs;
    ARRAY(const char *) patterns; /* the query's, and what repair needs beside them */
    selection signals;
    window stored;
    sample_span unrepaired, ready;

    repairer repair;
    ARRAY(scanned_signal) scanned; /* by number */
    sample_list repaired;          /* those given out, or ready, and then those held back */
    size_t released;
};

static void choose_patterns(scan *self)
{
    name_patterns asked = self->query.signals;
    bool needs_witnesses = false;
    for (size_t i = 0; i < asked.count; i++)
        array_push(&self->patterns, asked.items[i]);
    for (signal_role role = 0; self->repairs && asked.count > 0 && role < ROLE_OTHER; role++)
        needs_witnesses |= name_is_chosen(asked, ROLE_SIGNALS[role]);
    for (signal_role role = 0; needs_witnesses && role < ROLE_OTHER; role++)
        array_push(&self->patterns, ROLE_SIGNALS[role]);
    self->signals.patterns = (name_patterns){self->patterns.items, self->patterns.count};
}

scan *scan_open(history *store, shelf *catalogs, const scan_query *query)
{
    scan *self = memory_new(1, sizeof *self);
    self->query = *query;
    self->repairs = query->cleans || query->fill_limit_us > 0;
    choose_patterns(self);
    int64_t before_us = self->repairs ? repair_memory_us(query->fill_limit_us) : 0;
    int64_t after_us = query->stops_at_end ? 0 : repair_foresight_us(query->fill_limit_us);
    self->stored = (window){.store = store,
                            .catalogs = catalogs,
                            .signals = &self->signals,
                            .vehicle = query->vehicle,
                            .next_us = query->from_us - before_us,
                            .end_us = query->to_us + after_us};
    return self;
}

void scan_close(scan *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->scanned.count; i++)
        free(self->scanned.items[i].senders.items);
    free(self->scanned.items);
    free(self->repaired.items);
    free(self->patterns.items);
    repairer_free(&self->repair);
    window_free(&self->stored);
    selection_free(&self->signals);
    free(self);
}

const selection *scan_signals(const scan *self)
{
    return &self->signals;
}

const vehicle_repair *scan_vehicle_repair(const scan *self)
{
    return &self->repair.state;
}

static track_repair *find_track(const scanned_signal *signal, uint16_t sender)
{
    for (size_t i = 0; i < signal->senders.count; i++)
        if (signal->senders.items[i].sender == sender)
            return &signal->senders.items[i].state;
    return NULL;
}

const track_repair *scan_track_repair(const scan *self, uint64_t key, uint16_t sender)
{
    uint32_t identity = selection_identity(&self->signals, key);
    return identity < self->scanned.count ? find_track(&self->scanned.items[identity], sender)
                                          : NULL;
}

static track_repair *open_track(scanned_signal *signal, uint16_t sender)
{
    track_repair *known = find_track(signal, sender);
    if (known)
        return known;
    array_push(&signal->senders, (sender_track){sender});
    return &signal->senders.items[signal->senders.count - 1].state;
}

static void meet_new_signals(scan *self)
{
    while (self->scanned.count < self->signals.signals.count) {
        const char *name = self->signals.signals.items[self->scanned.count].def->name;
        array_push(&self->scanned,
                   (scanned_signal){role_of(name), name_is_chosen(self->query.signals, name)});
    }
}

static bool is_wanted(const scan *self, const sample *item)
{
    return self->scanned.items[item->signal].is_asked_for && item->time_us >= self->query.from_us &&
           item->time_us < self->query.to_us;
}

static void fill_due(scan *self, int64_t time_us)
{
    sample_list *repaired = &self->repaired;
    size_t kept = repaired->count;
    for (gap done; repairer_fill(&self->repair, time_us, &done, repaired); repaired->count = kept)
        for (size_t i = kept; i < repaired->count; i++)
            if (is_wanted(self, &repaired->items[i]))
                repaired->items[kept++] = repaired->items[i];
}

static void repair_instant(scan *self)
{
    const selected_signal *signals = self->signals.signals.items;
    const sample *first = self->unrepaired.items, *end = first;
    instant now = {first->time_us};
    for (; end < first + self->unrepaired.count && end->time_us == now.time_us; end++)
        instant_add(&now, self->scanned.items[end->signal].role, signals[end->signal].def, end);
    fill_due(self, now.time_us);
    repairer_judge(&self->repair, &now);
    for (const sample *next = first; next < end; next++) {
        sample item = *next;
        const selected_signal *signal = &signals[item.signal];
        scanned_signal *scanned = &self->scanned.items[signal->identity];
        if (item.quality != QUALITY_OUTLIER)
            repairer_take(&self->repair,
                          &(repair_track){signal->key + item.sender,
                                          open_track(scanned, item.sender), signal->def,
                                          scanned->role},
                          &now, self->query.fill_limit_us, &item);
        if (is_wanted(self, &item))
            array_push(&self->repaired, item);
    }
    self->unrepaired = (sample_span){end, self->unrepaired.count - (size_t)(end - first)};
}

static void repair_slice(scan *self)
{
    sample_list *repaired = &self->repaired;
    repaired->count -= self->released;
    if (self->released > 0)
        memmove(repaired->items, repaired->items + self->released,
                repaired->count * sizeof(sample));
    meet_new_signals(self);
    for (size_t enough = repaired->count + REPAIR_SLICE;
         self->unrepaired.count > 0 && repaired->count < enough;)
        repair_instant(self);
    int64_t reached_us =
        self->unrepaired.count ? self->unrepaired.items->time_us : self->stored.next_us;
    reached_us = reached_us < self->stored.end_us ? reached_us : INT64_MAX;
    fill_due(self, reached_us);
    samples_order(repaired, &self->signals);
    int64_t final_us = reached_us - repair_foresight_us(self->query.fill_limit_us);
    self->released = repaired->count;
    while (self->released > 0 && repaired->items[self->released - 1].time_us >= final_us)
        self->released--;
    self->ready = (sample_span){repaired->items, self->released};
}

scan_result scan_next(scan *self, size_t most, sample_span *samples, error *err)
{
    *samples = (sample_span){0};
    if (self->ready.count == 0 && self->unrepaired.count == 0) {
        if (self->stored.next_us >= self->stored.end_us)
            return SCAN_DONE;
        if (!window_advance(&self->stored, err))
            return SCAN_FAILED;
        sample_span stored = {self->stored.samples.items, self->stored.samples.count};
        *(self->repairs ? &self->unrepaired : &self->ready) = stored;
    }
    if (self->ready.count == 0 && self->repairs)
        repair_slice(self);
    if (self->ready.count > 0) {
        *samples = (sample_span){self->ready.items, MIN(most, self->ready.count)};
        self->ready.items += samples->count;
        self->ready.count -= samples->count;
    }
    return SCAN_MORE;
}
