/* The agent, but for its sockets and clocks: readings go in, and records go to the spool and on to
 * the exchange; replies come back with marks and orders.
 *
 * Two clocks are passed in. `now_us` is the time since boot. The *input* clock is that of the
 * readings: the same when live, and the log's in a replay.
 *
 *     core_take(core, &reading);                      for each reading
 *     if (core_flush_is_due(core, input_us))          between readings of different times
 *         core_flush(core, input_us), core_commit(core);
 *     core_tick(core, now_us);                        at least once a second
 */
#pragma once

#include "agent/core/plan.h"
#include "agent/source/sources.h"
#include "agent/uplink/exchange.h"

typedef struct core core;

typedef struct {
    const agent_options *options; /* borrowed */
    uint64_t epoch, boot;
    int64_t now_us;
} core_settings;

/* `*status` is the exit code for a failure. */
core *core_new(const core_settings *settings, int *status, error *err);
void core_free(core *self);

/* Valid until the next tick or reply. The version grows whenever it is another. */
const plan *core_plan(const core *self);
unsigned core_plan_version(const core *self);

/* Readings. */

/* Gives the samples that this chose, borrowed until the next call. */
sample_list core_take(core *self, const reading *input);
bool core_flush_is_due(const core *self, int64_t input_us);
/* Something waits that should not wait for the interval. */
bool core_is_urgent(const core *self);
int64_t core_last_flush_us(const core *self);
int64_t core_next_flush_us(const core *self);
/* Stages records for what was taken. */
void core_flush(core *self, int64_t input_us);
/* Syncs what is staged and lets it be sent. Only straight after a flush. */
void core_commit(core *self);
/* Nothing more is coming: flushes, reports and commits. Unless `complete`, a replay is to be
 * resumed, and what its filters hold is left to that. */
void core_finish(core *self, bool complete);

/* Before a replay's first reading. What an earlier run on this spool took of the same `content` is
 * taken again only to bring the filters up to date. Gives false if that run finished. */
bool core_resume(core *self, const content_hash *content);
bool core_is_resuming(const core *self);
/* The server has yet to say which queries to run, or they are being fetched. */
bool core_awaits_queries(const core *self);
/* A replay should wait before it takes more. */
bool core_is_congested(const core *self);
/* The budget holds back what is in the spool. */
bool core_is_over_budget(const core *self);

/* Time, and what the agent says about itself. */

void core_tick(core *self, int64_t now_us);
void core_hear_system_clock(core *self, int64_t now_us, int64_t utc_us, bool synchronized);
/* An event of the agent's own, at the last tick's time. Ends with an empty field. */
void core_report(core *self, const char *type, const event_field *fields);
/* For each bus of the plan, about once a second. */
void core_set_bus_status(core *self, size_t bus, const bus_status *status);
/* For those who read or send to add their drops and bytes to. */
Wire__Counters *core_counters(core *self);

/* The uplink. */

typedef struct {
    bool wanted;
    unsigned version; /* a connection made under another must end */
    const endpoint *server;
    const char *name;
    const vehicle_key *key;
    bool forward_secrecy;
    int64_t max_backoff_us;
} link_wish;

link_wish core_link_wish(const core *self);
/* The server is taking records, or a first connection may be there any moment. */
bool core_link_is_up(const core *self);
exchange *core_exchange(core *self);
void core_connected(core *self);
/* `refused`: the server answered the handshake, and did not finish it. */
void core_disconnected(core *self, bool refused);
exchange_outcome core_receive(core *self, int64_t now_us, uint8_t token, const Wire__Reply *reply);
/* An error in place of a reply. `code` is 400 for 4.00. */
void core_refused(core *self, int64_t now_us, uint8_t token, unsigned code, bytes why);
/* IP bytes since the last call. */
void core_count_bytes(core *self, uint64_t sent, uint64_t received);
