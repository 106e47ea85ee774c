/* A lane's chains. Each is read as far as its records allow, apart from all others, so a lost
 * record holds up only the rest of its own chain.
 */
#include "server/stream/pipeline/state.h"

#include "server/stream/lane_state.h"
#include "server/stream/posted.h"

void chain_free(chain *self)
{
    chain_cursor_free(&self->cursor);
    buffer_free(&self->records);
    free(self);
}

/* A chain stays until the next save, but has no more to decode once the one after it begins. */
static void drop_finished_decoder(lane *within, uint64_t next_first)
{
    chain *last = within->chains.count ? within->chains.items[within->chains.count - 1] : NULL;
    if (last && last->info.readable == last->info.count &&
        last->info.first + last->info.count == next_first)
        chain_cursor_free(&last->cursor);
}

chain *chain_open(pipeline *self, lane *within, uint64_t first)
{
    for (size_t i = within->chains.count; i-- > 0;)
        if (within->chains.items[i]->info.first == first)
            return within->chains.items[i];
    drop_finished_decoder(within, first);
    chain *opened = memory_new(1, sizeof *opened);
    opened->info = (chain_info){.lane = within->name, .first = first};
    if (within->is_stored && first <= mark_highest(&within->seen))
        history_get_chain(self->host->store, &opened->info, &opened->records);
    array_push(&within->chains, opened);
    return opened;
}

static chain_kind kind_of(const Wire__Record *record)
{
    if (record->body_case == WIRE__RECORD__BODY_SAMPLES)
        return CHAIN_SAMPLES;
    return record->body_case == WIRE__RECORD__BODY_FRAMES ? CHAIN_FRAMES : CHAIN_NOTE;
}

static void count_undecodable(pipeline *self, uint32_t count)
{
    self->status.totals.records_undecodable += count;
    self->host->counters.records_undecodable += count;
}

static void break_chain(pipeline *self, chain *broken)
{
    uint32_t unread = broken->info.count - broken->info.readable;
    self->status.totals.records_waiting -= unread;
    count_undecodable(self, unread);
    broken->info.broken = broken->is_unsaved = true;
    chain_cursor_free(&broken->cursor);
}

chain *chain_add(pipeline *self, lane *within, const Wire__Record *record, bytes encoded)
{
    bool has_opening = record->back < record->number && record->back < CHAIN_MAX_RECORDS;
    uint32_t back = has_opening && kind_of(record) != CHAIN_NOTE ? record->back : 0;
    chain *grown = chain_open(self, within, record->number - back);
    if (back == 0 || grown->info.count == 0)
        grown->info.kind = kind_of(record);
    if (back == 0 && is_valid_time(record->time_us))
        grown->info.from_us = grown->info.to_us = record->time_us;
    chain_records_add(&grown->records, back, encoded);
    grown->info.count++;
    grown->info.received_us = self->now_us;
    grown->is_unsaved = true;
    if (grown->info.broken)
        count_undecodable(self, 1);
    else
        self->status.totals.records_waiting++;
    return grown;
}

typedef enum { STEP_DONE, STEP_WAITS, STEP_BREAKS } step_result;

static step_result place_in_time(pipeline *self, chain *opened, const Wire__Record *opening)
{
    chain_info *info = &opened->info;
    if (!is_valid_time(opening->time_us))
        return STEP_BREAKS;
    bool is_mapped = !opening->boot || find_clock(self, opening->boot, &info->offset_us);
    uint64_t awaited = is_mapped ? 0 : opening->boot;
    opened->is_unsaved |= info->boot != awaited;
    info->boot = awaited;
    info->from_us = info->to_us = opening->time_us + info->offset_us;
    return is_mapped ? STEP_DONE : STEP_WAITS;
}

static step_result start_decoding(pipeline *self, chain *opened, const Wire__Record *opening)
{
    pipeline_host *host = self->host;
    chain_start start = chain_cursor_start(&opened->cursor, opening, host->catalogs, host->store);
    if (start != CHAIN_LACKS_CATALOG)
        return start == CHAIN_STARTED ? STEP_DONE : STEP_BREAKS;
    if (!self->lacks_catalog)
        self->shelf_count = shelf_count(host->catalogs);
    self->lacks_catalog = true;
    return STEP_WAITS;
}

static void count_samples(pipeline *self, chain_info *info, const sample_list *samples)
{
    int64_t from_us = samples->items[0].time_us, to_us = samples->items[samples->count - 1].time_us;
    info->from_us = info->samples ? MIN(info->from_us, from_us) : from_us;
    info->to_us = info->samples ? MAX(info->to_us, to_us) : to_us;
    info->samples += samples->count;
    vehicle_totals *totals = &self->status.totals;
    totals->samples_stored += samples->count;
    totals->samples_imported += info->lane.source ? samples->count : 0;
    for (size_t i = 0; i < samples->count; i++) {
        totals->samples_outlier += samples->items[i].quality == QUALITY_OUTLIER;
        totals->samples_invalid += samples->items[i].quality == QUALITY_INVALID;
    }
}

/* A chain from history is decoded from its opening again, for the decoder's state alone. */
static step_result read_samples(pipeline *self, lane *within, chain *moving,
                                const Wire__Record *record)
{
    sample_list *samples = &self->host->decoded;
    samples->count = 0;
    if (!chain_cursor_read(&moving->cursor, record, moving->info.offset_us, samples))
        return STEP_BREAKS;
    if (moving->cursor.next <= moving->info.readable || samples->count == 0)
        return STEP_DONE;
    count_samples(self, &moving->info, samples);
    batch next = {.number = record->number,
                  .epoch = origin_of(within->name.epoch, moving->info.first),
                  .is_imported = within->name.source != 0,
                  .received_us = moving->info.received_us,
                  .catalog = moving->cursor.catalog,
                  .samples = samples->items,
                  .count = samples->count};
    if (reorder_pass(&within->order, &next, &within->seen, self->now_us))
        pass_on(self, &next);
    return STEP_DONE;
}

static step_result read_record(pipeline *self, lane *within, chain *moving,
                               const Wire__Record *record)
{
    chain_info *info = &moving->info;
    step_result result = info->readable == 0 ? place_in_time(self, moving, record) : STEP_DONE;
    if (result != STEP_DONE)
        return result;
    if (kind_of(record) != info->kind)
        return STEP_BREAKS;
    if (info->kind == CHAIN_SAMPLES) {
        result = moving->cursor.reader ? STEP_DONE : start_decoding(self, moving, record);
        return result == STEP_DONE ? read_samples(self, within, moving, record) : result;
    }
    /* Frames are decoded only on export. */
    if (info->kind == CHAIN_NOTE && info->readable == 0)
        take_note(self, within, record, info->offset_us);
    moving->cursor.next++;
    return STEP_DONE;
}

void chain_advance(pipeline *self, lane *within, chain *moving)
{
    chain_info *info = &moving->info;
    /* Chains that waited are older, and go first. */
    step_result result = pipeline_needs_waking(self) ? STEP_WAITS : STEP_DONE;
    while (result == STEP_DONE && !info->broken && info->readable < info->count) {
        const Wire__Record *record = chain_cursor_peek(
            &moving->cursor, buffer_bytes(&moving->records), &self->host->chain_arena);
        if (record)
            result = read_record(self, within, moving, record);
        else /* its number may have gone to an Absent */
            result = mark_has(&within->seen, info->first + moving->cursor.next) ? STEP_BREAKS
                                                                                : STEP_WAITS;
        if (moving->cursor.next > info->readable) {
            info->readable++;
            self->status.totals.records_waiting--;
            moving->is_unsaved = true;
        }
    }
    if (result == STEP_BREAKS)
        break_chain(self, moving);
}
