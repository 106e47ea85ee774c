/* The server's alerts about itself. Does no I/O and reads no clock.
 *
 * A group has one open alert at most, so a stall and all that it stops are one. A trouble that
 * comes back within half an hour is a repeat of its alert, and no new one.
 */
#pragma once

#include "server/monitor/observation.h"

enum { KEPT_ALERTS = 64, TROUBLE_TEXT_SIZE = 240 };

typedef enum {
    TROUBLE_STALLED,
    TROUBLE_CUT_OFF,
    TROUBLE_STORE,
    TROUBLE_DISK,
    TROUBLE_MEMORY,
    TROUBLE_SINK,
    TROUBLE_UNUSUAL,
    TROUBLE_BUS,
    TROUBLE_NODE,
    TROUBLE_KINDS,
} trouble_kind;

extern const char *const TROUBLE_NAMES[TROUBLE_KINDS];

typedef struct {
    trouble_kind kind;
    char subject[STAGE_NAME_SIZE]; /* a stage, a sink or a figure */
    char text[TROUBLE_TEXT_SIZE];
} trouble;

typedef struct {
    uint64_t number; /* from 1, since the start */
    trouble trouble;
    int64_t since_us, until_us; /* UTC; the latter is 0 while it is open */
    int64_t seen_us;            /* steady */
    uint32_t repeats;
} server_alert;

/* Starts zeroed. */
typedef struct {
    server_alert items[KEPT_ALERTS]; /* the oldest first; closed ones make room */
    size_t count;
    uint64_t raised;
} server_alerts;

/* Each turn: report every trouble that there is, the likeliest cause first, and then close. */
void server_alerts_report(server_alerts *self, const trouble *found, moment now);
void server_alerts_close_the_rest(server_alerts *self, moment now);
