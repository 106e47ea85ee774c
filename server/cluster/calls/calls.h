/* Requests from one node to another, over plain NATS, so they need no stream and no quorum.
 *
 * A caller repeats its request until it is answered, and hears in return that work is under way.
 * So a call may take as long as it needs, and yet a node that has died or frozen is given up
 * quickly. A request may be carried out twice. Safe from any thread.
 */
#pragma once

#include "server/cluster/bus/bus.h"
#include "server/cluster/calls/fields.h"

typedef struct calls calls;

/* On the wire: never renumbered. */
typedef enum {
    CALL_CHORE,
    CALL_SINKS,
    CALL_WHEREABOUTS,
    CALL_LINK,
    CALL_TOTALS,
    CALL_TOPICS,
} call_topic;

/* On the wire too. A handler leaves a call unanswered where it is no longer the right node. */
typedef enum { CALL_DONE, CALL_FAILED, CALL_UNANSWERED } call_result;

/* Runs on a thread of its own, and appends to `answer`. */
typedef call_result call_handler(void *context, bytes request, buffer *answer, error *err);

calls *calls_open(bus *connection, int64_t cluster_id, int64_t node);
/* Takes NULL. */
void calls_close(calls *self);

/* Before calls_start. */
void calls_serve(calls *self, call_topic topic, call_handler *handle, void *context);
void calls_start(calls *self);
/* Waits for the handlers that are running. Calls to other nodes still work. Takes NULL. */
void calls_stop(calls *self);

/* Replaces what `answer` holds. A call to this node runs on the caller's thread. */
call_result calls_ask(calls *self, int64_t node, call_topic topic, bytes request, buffer *answer,
                      error *err);
