/* Shared by the core's files: core.c starts and ticks it, intake.c takes readings, report.c keeps
 * time and health, replies.c talks with the server, remote_config.c changes the plan,
 * queries.c fetches the queries, and spending.c keeps the budget.
 */
#pragma once

#include "agent/clock/timekeeper.h"
#include "agent/core/core.h"
#include "agent/driving/watch.h"
#include "agent/query/onboard.h"
#include "agent/record/recorder.h"
#include "agent/state/state_files.h"

typedef struct {
    recorder *recorder;
    sample_list decoded, chosen;
    outlier_counts outliers;
    int64_t input_us, flushed_us; /* of the last reading, and the last flush */
    int64_t asked_us;             /* when a replay last asked for a reply */
    bool urgent;                  /* something waits that should not wait for the interval */
    bool active;                  /* there were readings since the last health report */
    int64_t event_credit_us;      /* the input time up to which events have used their share */
    char *position_note;          /* of a replay that can be resumed */
    int64_t position, noted_position, resume_after; /* counts of readings */
} intake_state;

typedef struct {
    bus_status status;
    char interface[INTERFACE_NAME_SIZE];
    int64_t heard_us; /* its last frame */
    bool on_trial;    /* its rate changed while it carried frames, and none has come since */
    bool reported_broken;
    int64_t next_report_us;
} bus_watch;

typedef struct {
    content_hash hash;
    uint64_t through; /* the number of its last piece */
} sent_catalog;

typedef struct {
    rollout configs;
    bool trial_heard;
    config_name fetching;
    content_hash fetched_item;
    int64_t fetch_retry_us;

    keyring keys;
    uint64_t capture_order;
    int64_t capture_until_us;
    id_filter capture_ids;

    hash_list unconfirmed; /* catalogs; the last few are in the Running that is under way */
    size_t announced;
    ARRAY(sent_catalog) sent_catalogs;
} order_state;

typedef struct {
    budget month;
    budget_verdict verdict;
    uint64_t saved_used;
    int64_t next_date_us;
} spending_state;

typedef struct {
    onboard *onboard;
    char *folder;
    content_hash held; /* zeroed for none */
    bool has_heard;    /* the server has answered, or cannot be reached */
    bool is_fetching;
    int64_t retry_us;
} query_orders;

struct core {
    const agent_options *options;
    uint64_t boot;
    int64_t now_us;
    plan *plan;
    unsigned plan_version;
    content_hash local_catalog;
    state_place place;
    spool *spool;
    exchange *exchange;

    unsigned link_version;
    int64_t presumed_up_until_us;
    int64_t next_refusal_report_us;

    timekeeper time;
    int64_t system_offset_us;
    Wire__Counters counters;
    Wire__Counters inherited, reported; /* from a run that was cut; in the last health record */
    bus_watch buses[MAX_BUSES];
    int64_t health_us; /* on the input clock */
    bool has_started, has_reported, finished;
    bool has_recalled; /* what the last run left in the spool */

    intake_state intake;
    order_state orders;
    query_orders queries;
    driving_watch driving;
    spending_state spending;
};

/* intake.c */
void intake_take_event(void *context, const vehicle_event *event);
/* For what a query captures: a sample, and a bus_frame. */
void intake_capture_sample(void *context, const void *item);
void intake_capture_frame(void *context, const void *item);
/* Stages all that the plan's filters hold, before the plan changes. */
void intake_drain(core *self);
void intake_free(intake_state *intake);

/* core.c: after the plan, its rates or the queries have changed. */
void core_adopt_plan(core *self);
void core_reconnect(core *self);
bool core_records_as_live(const core *self);

/* report.c */
time_base core_own_time_base(const core *self);
void core_hear_time(core *self, time_source source, int64_t utc_us, int64_t at_us);
void add_decoder_counts(Wire__Counters *counters, const decoder_counts *decoded);
/* Takes over from the last run, once the spool can be read. Gives whether that is done. */
bool report_last_run(core *self);
void report_incidents(core *self);
/* Stages a health record if one is due, or if `last`. */
void report_health(core *self, int64_t input_us, bool last);
/* Stages the notes that let the next start tell what became of this one. */
void report_progress(core *self);

/* replies.c: tells the server anew what the vehicle runs. */
void announce(core *self);
void orders_save(core *self);

/* remote_config.c */
void remote_config_resume(core *self);
void remote_config_take_reply(core *self, const Wire__Reply *reply, bool running_answered);
void remote_config_tick(core *self);

/* queries.c */
void queries_start(core *self);
void queries_stop(core *self);
void queries_take_reply(core *self, const Wire__Reply *reply);

/* spending.c */
void spending_start(core *self);
void spending_tick(core *self);
void spending_save(core *self, uint64_t ahead);
