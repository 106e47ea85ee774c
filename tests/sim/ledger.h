/* The truth, kept beside the product: every sample and record that an agent made, and what became
 * of it. It sees samples on their way into the coder, and records on their way into the spool.
 */
#pragma once

#include "proto/exchange.pb-c.h"
#include "server/journal/journal.h"
#include "tests/sim/machine.h"

#include "common/signal/signal.h"

enum { LANE_COUNT = WIRE__LANE__BULK + 1 };

typedef enum { NOWHERE, JOURNALED, SHED } fate;

typedef struct agent_run agent_run;

typedef struct {
    agent_run *run;
    Wire__Record *record;
    bytes encoded;
    uint32_t items;
    size_t first_sample; /* among the run's */
    bool is_synced, is_marked;
    fate fate;
} ledger_entry;

typedef ARRAY(ledger_entry *) entry_refs;

/* From one start of an agent to its end: an epoch. */
struct agent_run {
    uint32_t vehicle;
    uint64_t epoch, boot;
    const machine *host;
    entry_refs lanes[LANE_COUNT]; /* by number, less 1 */
    entry_refs all;               /* in the order made */
    sample_list samples;          /* `signal` is from ledger_signal */
    size_t synced_count;          /* of `all` */
    uint64_t marked_through[LANE_COUNT];
    ARRAY(uint32_t) signals; /* by the index in its present catalog */
    size_t unrecorded;       /* the first sample that is in no record yet */

    uint64_t serials_given, serials_coded;         /* see bus.h */
    int64_t unsynced_from_us, unsynced_through_us; /* frames that no sync covers; 0 for none */
    uint64_t refusals_at_sync;
    bool has_synced, has_finished; /* anything; and all, at an orderly end */
    bool began_finishing;
    bool is_wiped; /* its card was replaced later */
    bool is_last_on_card;
    bool is_in_old_image; /* and came back with that */
};

typedef ARRAY(agent_run *) run_list;

/* All so far, oldest first. */
extern run_list ledger_runs;

/* A number for each name. */
uint32_t ledger_signal(const char *name);
const char *ledger_signal_name(uint32_t signal);

agent_run *ledger_start_run(const machine *host, uint32_t vehicle, uint64_t epoch);
/* The bus gave the agent a frame with the next serial. */
void ledger_give_serial(agent_run *run);
/* Checks that the agent has coded all those, after a flush. */
void ledger_check_flush(const agent_run *run);
/* Checks that no more is unsynced than `flush_us` allows, unless the disk has refused something. */
void ledger_end_run(const agent_run *run, int64_t flush_us);

void ledger_take_marks(agent_run *run, const Wire__Reply *reply);
/* Each group that the pipelines read; also again. Checks that it holds only what is new and true.
 */
void ledger_take_group(const journal_group *group);
/* Checks that the journal still reaches as far as it did. */
void ledger_check_journal_end(journal_position end);
/* With the journal read to its end: checks that all that was marked has been in it. */
void ledger_check_marks(void);

/* "vehicle 1, epoch 5c..., lane 0, record 7", valid until the next call. */
const char *entry_name(const ledger_entry *entry);
bool entry_is_event(const ledger_entry *entry, const char *type);
