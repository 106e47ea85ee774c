/* Operators' verdicts on events, the fleet's events together with them, and the learners' states.
 * It is part of history, and follows that header's rules. A verdict goes when its event does.
 */
#pragma once

#include "server/store/dialect.h"
#include "server/store/history.h"

/* clang-format off */
#define LEARNED_SCHEMA                                                                             \
    "CREATE INDEX events_by_time ON events(time_us, vehicle, id);"                                 \
    "CREATE TABLE verdicts(vehicle INTEGER, time_us INTEGER, id INTEGER, verdict INTEGER,"         \
    "  PRIMARY KEY(vehicle, time_us, id)) WITHOUT ROWID;"                                          \
    AFTER_DELETE("events", "event_deleted", "DELETE FROM verdicts"                                 \
        " WHERE (vehicle, time_us, id) = (old.vehicle, old.time_us, old.id) AND NOT EXISTS"        \
        " (SELECT 1 FROM events"                                                                   \
        " WHERE (vehicle, time_us, id) = (old.vehicle, old.time_us, old.id))")\
    "CREATE TABLE learners(vehicle INTEGER, name TEXT, received_us INTEGER, state BLOB NOT NULL,"  \
    "  UNIQUE(vehicle, name));"                                                                    \
    "CREATE INDEX learners_by_receipt ON learners(received_us) WHERE vehicle != 0;"
/* clang-format on */

/* On disk: never renumbered. */
typedef enum { VERDICT_NONE, VERDICT_CONFIRMED, VERDICT_DISMISSED } event_verdict;

typedef struct {
    stored_event event;
    event_verdict verdict;
    bool was_judged; /* also where that was taken back */
} judged_event;

/* What it is handed is valid for that call. False stops the reading. */
typedef bool judged_event_reader(void *context, const judged_event *judged);

/* Those from `from_us` on that lie before `before` in order of (time, vehicle, id taken as signed),
 * the newest first and each once. `vehicle` is 0 for all. */
void history_read_newest_events(history *self, uint32_t vehicle, int64_t from_us,
                                const stored_event *before, judged_event_reader *take,
                                void *context);
/* False if the vehicle has no event with that id. */
bool history_find_event_time(history *self, uint32_t vehicle, uint64_t id, int64_t *time_us);
void history_put_verdict(history *self, const stored_event *event, event_verdict verdict);

/* A state of plain bytes, whose name has its version. `vehicle` is 0 for the fleet's. */
typedef struct {
    uint32_t vehicle;
    const char *name;
    void *state;
    size_t size;
} learner_row;

/* Zeroes the state where there is none of that size. */
void history_get_learner(history *self, const learner_row *row);
void history_put_learner(history *self, const learner_row *row, int64_t now_us);
/* Gives how many the vehicle had. */
size_t history_delete_learners(history *self, uint32_t vehicle);
