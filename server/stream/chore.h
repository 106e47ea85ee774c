/* What others ask of the thread that runs a share of the vehicles. A chore is plain data, so that
 * it can go to another node.
 */
#pragma once

#include "server/stream/worker_thread.h"

/* On the wire between nodes: never renumbered. */
typedef enum {
    CHORE_REACH,    /* nothing but the wait */
    CHORE_STATUS,   /* of the vehicle, like the next three */
    CHORE_LATEST,   /* gives its newest samples */
    CHORE_SAVE,     /* and wait for its applications */
    CHORE_ERASE,    /* its data and state */
    CHORE_SAVE_ALL, /* all vehicles of the share */
    CHORE_SAVE_FEW, /* the same in a fleet of up to 2,000, and wait for their applications */
    CHORE_KINDS,
} chore_kind;

typedef struct {
    chore_kind kind;
    unsigned share;
    uint32_t vehicle;
    journal_position position; /* it waits until the journal is taken through here */
} chore;

/* Starts zeroed. The caller frees the part that it has asked for. */
typedef struct {
    vehicle_status status;
    latest_list latest;
} chore_answer;

bool chore_do(worker_thread *thread, const chore *asked, chore_answer *answer, error *err);
