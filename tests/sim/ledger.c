#include "tests/sim/ledger.h"

#include "agent/spool/spool.h"
#include "server/journal/mark.h"
#include "tests/sim/bus.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

run_list ledger_runs;

static ARRAY(char *) signal_names;
static journal_position read_through;
static entry_refs marked_unseen; /* in the journal, so far */

uint32_t ledger_signal(const char *name)
{
    for (uint32_t i = 0; i < signal_names.count; i++)
        if (strcmp(signal_names.items[i], name) == 0)
            return i;
    array_push(&signal_names, text_copy(name));
    return (uint32_t)signal_names.count - 1;
}

const char *ledger_signal_name(uint32_t signal)
{
    return signal_names.items[signal];
}

const char *entry_name(const ledger_entry *entry)
{
    static char name[128];
    snprintf(name, sizeof name, "vehicle %u, epoch %016" PRIx64 ", lane %d, record %" PRIu64,
             entry->run->vehicle, entry->run->epoch, entry->record->lane, entry->record->number);
    return name;
}

bool entry_is_event(const ledger_entry *entry, const char *type)
{
    return entry->record->body_case == WIRE__RECORD__BODY_EVENT &&
           strcmp(entry->record->event->type, type) == 0;
}

/* What the agent makes. */

agent_run *ledger_start_run(const machine *host, uint32_t vehicle, uint64_t epoch)
{
    agent_run *run = memory_new(1, sizeof *run);
    *run = (agent_run){vehicle, epoch, host->boot, host, .refusals_at_sync = host->disk.refusals};
    array_push(&ledger_runs, run);
    trace("%s starts epoch %016" PRIx64, host->name, epoch);
    return run;
}

static agent_run *running_run(void)
{
    size_t index = ledger_runs.count - 1;
    while (ledger_runs.items[index]->host != running)
        index--;
    return ledger_runs.items[index];
}

REAL(spool_use_catalog);
WRAP(spool_use_catalog);
void wrap_spool_use_catalog(spool *self, const catalog *used)
{
    agent_run *run = running_run();
    run->signals.count = 0;
    for (size_t i = 0; i < used->signals.count; i++)
        array_push(&run->signals, ledger_signal(used->signals.items[i].name));
    real_spool_use_catalog(self, used);
}

REAL(chain_write_samples);
WRAP(chain_write_samples);
void wrap_chain_write_samples(chain_writer *self, const sample *samples, size_t count,
                              uint64_t *next_number, record_sink sink)
{
    agent_run *run = running_run();
    uint32_t serial = ledger_signal(SERIAL_SIGNAL);
    for (size_t i = 0; i < count; i++) {
        sample next = samples[i];
        next.signal = run->signals.items[next.signal];
        run->serials_coded += next.signal == serial;
        array_push(&run->samples, next);
    }
    real_chain_write_samples(self, samples, count, next_number, sink);
    if (run->unrecorded != run->samples.count)
        violate("accounted", "the records of a flush count other than its %zu samples", count);
}

REAL(spool_add);
WRAP(spool_add);
void wrap_spool_add(spool *self, const written_record *record, bool kept)
{
    agent_run *run = running_run();
    bytes encoded = {memory_copy(record->encoded.data, record->encoded.size), record->encoded.size};
    ledger_entry *entry = memory_new(1, sizeof *entry);
    *entry = (ledger_entry){run, wire__record__unpack(NULL, encoded.size, encoded.data), encoded,
                            record->items, run->unrecorded};
    array_push(&run->all, entry);
    array_push(&run->lanes[record->lane], entry);
    if (record->number != run->lanes[record->lane].count)
        violate("protocol", "%s is out of turn", entry_name(entry));
    if (entry->record->body_case == WIRE__RECORD__BODY_SAMPLES)
        run->unrecorded += record->items;
    if (entry_is_event(entry, "clock_step"))
        strike(CLOCK_STEP, VEHICLE);
    trace("made %s: body %d, back %u, %u items", entry_name(entry), entry->record->body_case,
          entry->record->back, entry->items);
    real_spool_add(self, record, kept);
}

REAL(spool_commit);
WRAP(spool_commit);
void wrap_spool_commit(spool *self, exchange *sender)
{
    agent_run *run = running_run();
    real_spool_commit(self, sender);
    spool_status status = spool_get_status(self);
    if (status.failing || status.staged_bytes > 0)
        return;
    for (; run->synced_count < run->all.count; run->synced_count++)
        run->has_synced = run->all.items[run->synced_count]->is_synced = true;
    run->unsynced_from_us = run->unsynced_through_us = 0;
    run->refusals_at_sync = running->disk.refusals;
}

void ledger_give_serial(agent_run *run)
{
    run->serials_given++;
    run->unsynced_from_us = run->unsynced_from_us ? run->unsynced_from_us : world.now_us;
    run->unsynced_through_us = world.now_us;
}

void ledger_check_flush(const agent_run *run)
{
    if (run->serials_coded != run->serials_given)
        violate("accounted", "%s was given %" PRIu64 " serials, and has coded %" PRIu64,
                run->host->name, run->serials_given, run->serials_coded);
}

void ledger_end_run(const agent_run *run, int64_t flush_us)
{
    int64_t unsynced_us = run->unsynced_through_us - run->unsynced_from_us;
    if (unsynced_us > flush_us && run->refusals_at_sync == run->host->disk.refusals)
        violate("bounded", "%s ends with %" PRId64 " us unsynced", run->host->name, unsynced_us);
}

/* What the server says and keeps. */

static agent_run *find_run(uint32_t vehicle, uint64_t epoch)
{
    for (size_t i = ledger_runs.count; i-- > 0;)
        if (ledger_runs.items[i]->epoch == epoch && ledger_runs.items[i]->vehicle == vehicle)
            return ledger_runs.items[i];
    violate("true", "vehicle %u never had the epoch %016" PRIx64, vehicle, epoch);
}

static ledger_entry *find_entry(const agent_run *run, Wire__Lane lane, uint64_t number)
{
    if ((int)lane >= LANE_COUNT || number < 1 || number > run->lanes[lane].count)
        violate("true", "vehicle %u never made record %" PRIu64 " of lane %d", run->vehicle, number,
                lane);
    return run->lanes[lane].items[number - 1];
}

static void mark_entries(const agent_run *run, Wire__Lane lane, uint64_t after, uint64_t through)
{
    for (uint64_t number = after + 1; number <= through; number++) {
        ledger_entry *entry = find_entry(run, lane, number);
        if (!entry->is_marked && entry->fate == NOWHERE)
            array_push(&marked_unseen, entry);
        world.outcome->marked += !entry->is_marked;
        entry->is_marked = true;
    }
}

void ledger_take_marks(agent_run *run, const Wire__Reply *reply)
{
    run = reply->epoch ? find_run(run->vehicle, reply->epoch) : run;
    for (size_t i = 0; i < reply->n_marks; i++) {
        const Wire__Mark *mark = reply->marks[i];
        uint64_t *known = &run->marked_through[mark->lane], end = mark->through;
        trace("marked vehicle %u, epoch %016" PRIx64 ", lane %d, through %" PRIu64, run->vehicle,
              run->epoch, mark->lane, end);
        mark_entries(run, mark->lane, *known, end);
        *known = MAX(*known, end);
        for (size_t at = 0; at + 1 < mark->n_runs; at += 2) {
            uint64_t after = end + mark->runs[at];
            end = after + mark->runs[at + 1];
            mark_entries(run, mark->lane, after, end);
        }
    }
}

static void settle(ledger_entry *entry, fate end)
{
    trace("%s %s", end == SHED ? "shed" : "journaled", entry_name(entry));
    if (entry->fate != NOWHERE)
        violate("once", "%s is in the journal twice", entry_name(entry));
    entry->fate = end;
}

static void take_absent(const agent_run *run, const Wire__Record *record)
{
    const ledger_entry *first = find_entry(run, record->lane, record->number);
    if (record->absent->reason != WIRE__ABSENT__REASON__SHED)
        violate(first->is_marked ? "durable" : "accounted", "%s is absent, for reason %d",
                entry_name(first), record->absent->reason);
    uint64_t items = 0;
    for (uint64_t i = 0; i < record->absent->count; i++) {
        ledger_entry *entry = find_entry(run, record->lane, record->number + i);
        settle(entry, SHED);
        items += entry->items;
    }
    /* An old image does not know what was sent after it was taken. */
    if (items != record->absent->items && !run->is_in_old_image)
        violate("accounted", "from %s on, %" PRIu64 " items were shed, and %" PRIu64 " counted",
                entry_name(first), items, record->absent->items);
}

static void take_journal_entry(const journal_entry *found)
{
    const agent_run *run = find_run(found->vehicle, found->epoch);
    Wire__Record *record = wire__record__unpack(NULL, found->payload.size, found->payload.data);
    if (!record)
        violate("true", "the journal holds what is no record");
    ledger_entry *entry = find_entry(run, record->lane, record->number);
    if (record->body_case == WIRE__RECORD__BODY_ABSENT)
        take_absent(run, record);
    else if (bytes_equal(found->payload, entry->encoded))
        settle(entry, JOURNALED);
    else
        violate("true", "%s has other bytes in the journal", entry_name(entry));
    wire__record__free_unpacked(record, NULL);
}

void ledger_take_group(const journal_group *group)
{
    for (size_t i = 0; group->position > read_through && i < group->count; i++)
        take_journal_entry(&group->entries[i]);
    read_through = MAX(read_through, group->position);
}

void ledger_check_journal_end(journal_position end)
{
    if (end < read_through)
        violate("durable", "the journal ends at group %" PRId64 ", and once had group %" PRId64,
                end, read_through);
}

void ledger_check_marks(void)
{
    while (marked_unseen.count > 0) {
        const ledger_entry *entry = marked_unseen.items[--marked_unseen.count];
        if (entry->fate == NOWHERE)
            violate("durable", "%s was marked, and is not in the journal", entry_name(entry));
    }
}
