/* What applications have made of history: results, totals, and the states to run them again from.
 * It is part of history, and follows that header's rules. Ranges do not include their end.
 */
#pragma once

#include "server/store/history.h"

/* The source of the events that applications emit. No import or query has it. */
#define APPLICATIONS_SOURCE UINT64_C(2)

/* Reading. What is handed over is valid for that call. */

typedef struct {
    uint32_t vehicle;
    uint64_t id;
    int64_t made_us;  /* the second whose view emitted it */
    const char *type; /* NULL for an event, of which only the key is kept here */
    int64_t start_us, end_us;
    int64_t lapses_us; /* while it is under way; else 0 */
    const char *driver;
    uint32_t changes; /* how often it was revised or retracted */
    bytes body;       /* an Event */
} stored_output;

typedef struct {
    uint32_t vehicle;
    const char *type;
    const char *driver;     /* NULL for any */
    int64_t from_us, to_us; /* of their start */
    size_t limit;
} result_query;

/* In order of their start. Gives how many. */
size_t history_read_results(history *self, const result_query *query,
                            void (*take)(void *context, const stored_output *result),
                            void *context);
/* The start of the last one that began before `from_us`, if it reaches that time; else `from_us`.
 */
int64_t history_result_reaching(history *self, uint32_t vehicle, const char *type, int64_t from_us);

typedef struct {
    uint32_t vehicle;
    int64_t bucket_us;
    const char *driver; /* "" for none */
    bytes sums;         /* see total_sums_add in server/apps/sums.h */
} stored_totals;

/* The buckets that start in the range, in order. One may come in several parts, which add up. */
void history_read_totals(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                         void (*take)(void *context, const stored_totals *totals), void *context);

/* 0 where there is none. */
int64_t history_newest_bucket(history *self, uint32_t vehicle);

/* Those that no application emitted, in order of time. */
void history_read_reported_events(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                                  void (*take)(void *context, const stored_event *event),
                                  void *context);

/* Writing. */

typedef enum { OUTPUT_IS_SAME, OUTPUT_IS_REVISED, OUTPUT_IS_FIRST_OVER } output_change;

/* Sets `changes`. */
output_change history_put_output(history *self, stored_output *output, int64_t now_us);

/* Its `made_us`; INT64_MIN where there is none, or it was retracted. */
int64_t history_output_made_us(history *self, uint32_t vehicle, uint64_t id);

typedef struct {
    uint64_t id;
    int64_t start_us, end_us;
    bool is_event;
} output_key;

typedef ARRAY(output_key) output_key_list;

/* Appends those made in the range. */
void history_list_outputs(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                          output_key_list *keys);
/* Of a result, it replaces what `body` holds, and gives its count of changes. */
uint32_t history_retract_output(history *self, uint32_t vehicle, const output_key *key,
                                buffer *body);

void history_put_totals(history *self, const stored_totals *totals, int64_t slice_us);
/* By slice. */
void history_clear_totals(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us);

/* A slice whose samples have expired is frozen: it has no state, and is never run again. */

void history_put_slice(history *self, uint32_t vehicle, int64_t slice_us, bytes state,
                       int64_t now_us);
void history_clear_slices(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us);
/* The last that starts at `*slice_us` or before. Moves that to its start. */
bool history_find_slice(history *self, uint32_t vehicle, int64_t *slice_us, buffer *state);
/* The first that starts at `from_us` or later. */
bool history_find_next_slice(history *self, uint32_t vehicle, int64_t from_us, buffer *state);
/* The first from `from_us` on, or INT64_MAX. */
int64_t history_find_frozen_slice(history *self, uint32_t vehicle, int64_t from_us);

/* Whether the vehicle has stretches left to run. */
void history_set_behind(history *self, uint32_t vehicle, bool is_behind);
void history_list_behind(history *self, vehicle_list *vehicles);

/* The parts of history_expire and history_erase. */
size_t history_expire_results(history *self, const receipt_limits *limits);
size_t history_erase_results(history *self, uint32_t vehicle);
