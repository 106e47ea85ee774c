#include "tests/sim/audit.h"

#include "server/stream/archive/scan.h"

#include <inttypes.h>

typedef struct {
    backend *server;
    uint32_t vehicle;
    sample_list samples; /* that history must have */
    vehicle_totals totals;
    bool has_old_image;
    bool has_lost_counts; /* the agent's own: with a card, a health record, or its memory */
} account;

static void expect_equal(const account *self, const char *what, uint64_t found, uint64_t expected)
{
    if (found != expected)
        violate(found > expected ? "once" : "accounted",
                "vehicle %u has %" PRIu64 " %s, not %" PRIu64, self->vehicle, found, what,
                expected);
}

/* The vehicle's own word stands, unless the server had to estimate before that came. */
static int64_t boot_offset_us(const account *self, uint64_t boot)
{
    boot_clock clock = {self->vehicle, boot};
    if (boot && !history_get_clock(self->server->host.store, &clock))
        violate("accounted", "vehicle %u: boot %016" PRIx64 " has no clock", self->vehicle, boot);
    return clock.offset_us;
}

typedef struct {
    bytes body;
    bool is_found;
} event_search;

static void match_event(void *context, const stored_event *found)
{
    event_search *search = context;
    search->is_found |= bytes_equal(found->body, search->body);
}

static void expect_event(const account *self, const ledger_entry *entry)
{
    uint8_t body[RECORD_MAX_SIZE];
    int64_t time_us = entry->record->time_us + boot_offset_us(self, entry->record->boot);
    event_search search = {{body, wire__event__pack(entry->record->event, body)}};
    history_read_events(self->server->host.store,
                        &(stored_event){self->vehicle, time_us - 1, INT64_MAX}, time_us + 1,
                        INT32_MAX, match_event, &search);
    if (!search.is_found)
        violate("durable", "the event in %s is not in history", entry_name(entry));
}

static void expect_samples(account *self, const ledger_entry *entry, int64_t offset_us)
{
    for (size_t i = 0; i < entry->items; i++) {
        sample next = entry->run->samples.items[entry->first_sample + i];
        next.time_us += offset_us;
        array_push(&self->samples, next);
    }
}

static void excuse_loss(account *self, const ledger_entry *entry, uint64_t samples)
{
    if (entry->is_marked)
        violate("durable", "%s was marked, and is lost", entry_name(entry));
    if (entry->is_synced && !entry->run->is_wiped)
        violate("accounted", "%s was synced to the spool, and is lost", entry_name(entry));
    *(entry->is_synced ? &world.outcome->wiped : &world.outcome->cut_off) += samples;
    self->has_lost_counts |= entry->record->body_case == WIRE__RECORD__BODY_HEALTH;
}

static void count_shed(account *self, const ledger_entry *entry)
{
    Wire__Lane lane = entry->record->lane;
    *(lane == WIRE__LANE__EVENTS ? &self->totals.events_shed
      : lane == WIRE__LANE__RAW  ? &self->totals.frames_shed
                                 : &self->totals.samples_shed) += entry->items;
    self->has_lost_counts |= entry->record->body_case == WIRE__RECORD__BODY_HEALTH;
}

static void go_through_lane(account *self, const entry_refs *lane)
{
    fate of_chain = JOURNALED; /* the first other fate in the chain so far */
    for (size_t i = 0; i < lane->count; i++) {
        const ledger_entry *entry = lane->items[i];
        const Wire__Record *record = entry->record,
                           *opening = lane->items[i - record->back]->record;
        uint64_t samples = record->body_case == WIRE__RECORD__BODY_SAMPLES ? entry->items : 0;
        of_chain = record->back == 0 || of_chain == JOURNALED ? entry->fate : of_chain;
        world.outcome->produced += samples;
        self->has_lost_counts |= entry->fate != NOWHERE && !entry->is_synced;
        if (entry->fate == NOWHERE) {
            excuse_loss(self, entry, samples);
        } else if (entry->fate == SHED) {
            count_shed(self, entry);
            world.outcome->shed += samples;
        } else if (of_chain == SHED && !entry->run->is_in_old_image) {
            violate("accounted", "%s follows a shed record of its chain", entry_name(entry));
        } else if (of_chain != JOURNALED) {
            self->totals.records_waiting++;
            world.outcome->unreadable += samples;
        } else if (samples > 0) {
            expect_samples(self, entry, boot_offset_us(self, opening->boot));
        } else if (record->body_case == WIRE__RECORD__BODY_EVENT) {
            expect_event(self, entry);
        }
    }
}

static bool has_lost_data(const agent_run *run)
{
    for (size_t i = run->synced_count; i < run->all.count; i++)
        if (run->all.items[i]->fate == NOWHERE && run->all.items[i]->items > 0)
            return true;
    return run->serials_coded < run->serials_given;
}

static bool reports_gap(const agent_run *run)
{
    for (size_t i = 0; i < run->all.count; i++)
        if (entry_is_event(run->all.items[i], "gap"))
            return run->all.items[i]->is_synced || run->all.items[i]->fate != NOWHERE;
    return false;
}

/* A run that never synced has left nothing on the card to tell the next of it. */
static void check_gap_reports(uint32_t vehicle)
{
    const agent_run *cut = NULL;
    for (size_t i = 0; i < ledger_runs.count; i++) {
        const agent_run *run = ledger_runs.items[i];
        if (run->vehicle != vehicle)
            continue;
        if (cut && reports_gap(run)) {
            world.outcome->gaps++;
            cut = NULL;
        }
        if (cut && run->has_synced)
            violate("reported", "vehicle %u: no gap event follows the loss in epoch %016" PRIx64,
                    vehicle, cut->epoch);
        /* A last commit that was cut may have held, and then have gone with the card. */
        bool may_have_finished = run->has_finished || (run->began_finishing && run->is_wiped);
        if (run->has_synced && !may_have_finished && has_lost_data(run))
            cut = run;
        if (run->is_last_on_card)
            cut = NULL;
    }
}

static int compare_samples(const void *a, const void *b)
{
#define COMPARE(field) ((left->field > right->field) - (left->field < right->field))
    const sample *left = a, *right = b;
    return 8 * COMPARE(time_us) + 4 * COMPARE(signal) + 2 * COMPARE(raw) + COMPARE(quality);
}

static sample_list read_history(const account *self)
{
    const pipeline_host *host = &self->server->host;
    scan *source = scan_open(host->store, host->catalogs,
                             &(scan_query){self->vehicle, -END_OF_TIME_US, END_OF_TIME_US});
    sample_list found = {0};
    sample_span span;
    scan_result result;
    error err;
    while ((result = scan_next(source, 4096, &span, &err)) == SCAN_MORE) {
        for (size_t i = 0; i < span.count; i++) {
            sample next = span.items[i];
            next.signal = ledger_signal(scan_signals(source)->signals.items[next.signal].def->name);
            array_push(&found, next);
        }
    }
    if (result == SCAN_FAILED)
        violate("durable", "%s", err.text);
    scan_close(source);
    return found;
}

static _Noreturn void refuse_sample(const char *check, const sample *item, const char *why)
{
    violate(check, "%s = %" PRIu64 " (%s) at %" PRId64 " us %s", ledger_signal_name(item->signal),
            item->raw, quality_name(item->quality), item->time_us, why);
}

/* After a clock's step back, a value may come again at the same time; history gives it once. */
static bool is_same_value(const sample *a, const sample *b)
{
    return a->time_us == b->time_us && a->signal == b->signal && a->raw == b->raw;
}

static void compare_with_history(const account *self)
{
    sample_list found = read_history(self), expected = self->samples;
    if (found.count > 0)
        qsort(found.items, found.count, sizeof(sample), compare_samples);
    if (expected.count > 0)
        qsort(expected.items, expected.count, sizeof(sample), compare_samples);
    size_t next = 0;
    for (size_t i = 0; i < expected.count; i++) {
        const sample *wanted = &expected.items[i];
        if (next < found.count && compare_samples(&found.items[next], wanted) == 0)
            next++;
        else if (!(next > 0 && is_same_value(&found.items[next - 1], wanted)) &&
                 !(next < found.count && is_same_value(&found.items[next], wanted)))
            refuse_sample("durable", wanted, "is not in history");
    }
    if (next < found.count)
        refuse_sample("once", &found.items[next], "is in history, and once more than was made");
}

/* As rows, which a scan would read without their duplicates. */
static uint64_t count_kept_samples(const account *self)
{
    history *store = self->server->host.store;
    segment_list segments = {0};
    chain_list chains = {0};
    history_list_segments(store, self->vehicle, -END_OF_TIME_US, END_OF_TIME_US, INT32_MAX,
                          &segments);
    history_list_chains(store, &(chain_info){{self->vehicle}, .from_us = -END_OF_TIME_US},
                        INT32_MAX, &chains);
    uint64_t count = 0;
    for (size_t i = 0; i < segments.count; i++)
        count += segments.items[i].samples;
    for (size_t i = 0; i < chains.count; i++)
        count += chains.items[i].samples;
    return count;
}

static void check_counts(const account *self)
{
    vehicle_status status = pipeline_status(worker_pipeline(self->server->worker, self->vehicle));
    const vehicle_totals *found = &status.totals, *expected = &self->totals;
    expect_equal(self, "samples counted as stored", found->samples_stored, self->samples.count);
    expect_equal(self, "samples in history's rows", count_kept_samples(self), self->samples.count);
    expect_equal(self, "records counted as unreadable",
                 found->records_waiting + found->records_undecodable, expected->records_waiting);
    if (self->has_old_image)
        return;
    expect_equal(self, "samples counted as shed", found->samples_shed, expected->samples_shed);
    expect_equal(self, "frames counted as shed", found->frames_shed, expected->frames_shed);
    expect_equal(self, "events counted as shed", found->events_shed, expected->events_shed);
    if (!self->has_lost_counts)
        expect_equal(self, "samples reported as chosen", status.reported.samples_chosen,
                     found->samples_stored + found->samples_shed);
}

static void audit_vehicle(void *context)
{
    account *self = context;
    for (size_t i = 0; i < ledger_runs.count; i++) {
        const agent_run *run = ledger_runs.items[i];
        if (run->vehicle != self->vehicle)
            continue;
        self->has_old_image |= run->is_in_old_image;
        self->has_lost_counts |= run->is_wiped;
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            go_through_lane(self, &run->lanes[lane]);
    }
    check_gap_reports(self->vehicle);
    compare_with_history(self);
    check_counts(self);
    world.outcome->stored += self->samples.count;
}

void audit_accounts(const fleet *played)
{
    for (uint32_t vehicle = 1; vehicle <= played->vehicle_count; vehicle++)
        machine_run(&played->server->machine, audit_vehicle,
                    &(account){&played->server->backend, vehicle});
}
