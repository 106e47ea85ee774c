#include "tests/sim/audit.h"

#include "common/record/message.h"
#include "server/apps/sums.h"
#include "server/journal/group.h"
#include "server/store/results.h"
#include "server/stream/archive/scan.h"
#include "tests/sim/sabotage.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    backend *server;
    uint32_t vehicle_count;
    entry_list survivors;
    buffer text;
    uint64_t results, totals, events;
} findings;

static bool spell(findings *self, uint32_t vehicle, uint64_t id, int64_t from_us, int64_t to_us,
                  bytes body)
{
    Wire__Event *event = wire__event__unpack(NULL, body.size, body.data);
    if (!event)
        violate("results", "vehicle %u has an event that does not parse", vehicle);
    /* These two tell of how the data came, and not of the drive. */
    bool counts =
        strcmp(event->type, "data_gap") != 0 && strcmp(event->type, "clock_estimated") != 0;
    if (counts) {
        buffer_printf(&self->text, "v%u %s %" PRId64 " to %" PRId64 " ms, id %016" PRIx64, vehicle,
                      event->type, (from_us - world.start_us) / MILLISECOND_US,
                      (to_us - world.start_us) / MILLISECOND_US, id);
        for (size_t i = 0; i < event->n_fields; i++)
            buffer_printf(&self->text, " %s=%s", event->fields[i]->name, event->fields[i]->value);
        buffer_printf(&self->text, "\n");
    }
    wire__event__free_unpacked(event, NULL);
    return counts;
}

static void spell_result(void *context, const stored_output *result)
{
    findings *self = context;
    self->results +=
        spell(self, result->vehicle, result->id, result->start_us, result->end_us, result->body);
}

static void spell_event(void *context, const stored_event *event)
{
    findings *self = context;
    self->events +=
        spell(self, event->vehicle, event->id, event->time_us, event->time_us, event->body);
}

static void add_totals(void *context, const stored_totals *totals)
{
    if (!total_sums_add(sum_table_open_row(context, totals->bucket_us, totals->driver),
                        totals->sums))
        violate("results", "vehicle %u has totals that do not parse", totals->vehicle);
}

static void spell_totals(findings *self, uint32_t vehicle)
{
    sum_table table = {0};
    history_read_totals(self->server->host.store, vehicle, 0, END_OF_TIME_US, add_totals, &table);
    for (const sum_row *row = table.rows; row && row < table.rows + table.count; row++) {
        for (size_t i = 0; i < app_total_count(); i++) {
            if (row->sums.amounts[i] == 0)
                continue;
            buffer_printf(&self->text, "v%u total at %" PRId64 " s %s=%" PRId64 "\n", vehicle,
                          (row->bucket_us - world.start_us) / SECOND_US, app_total_at(i)->name,
                          row->sums.amounts[i]);
            self->totals++;
        }
    }
}

static void spell_all(void *context)
{
    findings *self = context;
    history *store = self->server->host.store;
    for (uint32_t vehicle = 1; vehicle <= self->vehicle_count; vehicle++) {
        for (const application *const *app = APPLICATIONS; *app; app++)
            for (const app_result_kind *kind = (*app)->results; kind && kind->type; kind++)
                history_read_results(
                    store, &(result_query){vehicle, kind->type, NULL, 0, END_OF_TIME_US, INT32_MAX},
                    spell_result, self);
        spell_totals(self, vehicle);
        history_read_events(store, &(stored_event){vehicle}, END_OF_TIME_US, INT32_MAX, spell_event,
                            self);
    }
    error err;
    if (!history_check(store, &err))
        violate("results", "%s", err.text);
}

/* Of several clocks for a boot the first to arrive stands, so these are the ones that stood. */
static void add_clock(findings *self, uint32_t vehicle, uint64_t boot)
{
    boot_clock stood = {vehicle, boot};
    if (!history_get_clock(self->server->host.store, &stood))
        return;
    Wire__Clock clock = WIRE__CLOCK__INIT;
    clock.boot = boot;
    clock.offset_us = stood.offset_us;
    Wire__Record record = WIRE__RECORD__INIT;
    record.number = self->survivors.count + 1;
    record.lane = WIRE__LANE__EVENTS;
    record.body_case = WIRE__RECORD__BODY_CLOCK;
    record.clock = &clock;
    buffer encoded = {0};
    message_append(&record.base, &encoded);
    array_push(&self->survivors,
               (journal_entry){ENTRY_RECORD, vehicle, boot, world.now_us, buffer_bytes(&encoded)});
}

static void add_records(findings *self, bool catalogs)
{
    for (size_t i = 0; i < ledger_runs.count; i++) {
        const agent_run *run = ledger_runs.items[i];
        for (size_t at = 0; at < run->all.count; at++) {
            const ledger_entry *entry = run->all.items[at];
            if (entry->fate == JOURNALED &&
                catalogs == (entry->record->body_case == WIRE__RECORD__BODY_CATALOG_PIECE))
                array_push(&self->survivors, (journal_entry){ENTRY_RECORD, run->vehicle, run->epoch,
                                                             world.now_us, entry->encoded});
        }
    }
}

/* Clocks and catalogs go first, so that nothing has to wait. */
static void gather_survivors(void *context)
{
    findings *self = context;
    for (size_t i = 0; i < ledger_runs.count; i++)
        add_clock(self, ledger_runs.items[i]->vehicle, ledger_runs.items[i]->boot);
    add_records(self, true);
    add_records(self, false);
}

static void run_reference(void *context)
{
    findings *self = context;
    error err;
    if (!backend_open(self->server, running->folder, &err) ||
        !journal_append(self->server->journal, self->survivors.items, self->survivors.count, &err))
        violate("set-up", "%s", err.text);
    uint64_t reruns = world.outcome->reruns;
    backend_settle(self->server);
    world.outcome->reruns = reruns;
    spell_all(self);
}

static void compare(const char *found, const char *expected)
{
    trace("with faults:\n%swithout:\n%s", found, expected);
    while (*found || *expected) {
        size_t size = strcspn(found, "\n"), expected_size = strcspn(expected, "\n");
        if (size != expected_size || memcmp(found, expected, size) != 0)
            violate("results", "with faults \"%.*s\", without \"%.*s\"", (int)size, found,
                    (int)expected_size, expected);
        found += size + 1;
        expected += size + 1;
    }
}

void audit_results(const fleet *played)
{
    findings faulty = {&played->server->backend, played->vehicle_count};
    machine_run(&played->server->machine, spell_all, &faulty);
    machine_run(&played->server->machine, gather_survivors, &faulty);

    sabotage_stop();
    machine host;
    machine_init(&host, "reference", SERVER);
    backend_install_blank(&host);
    machine_boot(&host);
    host.knows_date = true;
    findings calm = {&(backend){STREAM_DEFAULTS}, played->vehicle_count, faulty.survivors};
    machine_run(&host, run_reference, &calm);

    compare(buffer_text(&faulty.text), buffer_text(&calm.text));
    digest_bytes(buffer_bytes(&faulty.text));
    world.outcome->results = faulty.results;
    world.outcome->totals = faulty.totals;
    world.outcome->events = faulty.events;
}
