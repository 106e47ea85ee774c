/* How a stream works with those of a cluster's other nodes. */
#pragma once

#include "server/stream/crew.h"
#include "server/stream/upkeep.h"

/* Each is safe from any thread. */
typedef struct stream_peers {
    void *context;
    unsigned shares; /* the stream starts none of them by itself */
    feed *(*open_feed)(void *context, const stream_settings *settings);
    /* Has the chore done by whichever node runs its share, be that this one. */
    bool (*ask)(void *context, const chore *asked, chore_answer *answer, error *err);
    /* Of the whole cluster. Neither waits. */
    stream_backlog (*backlog)(void *context);
    void (*want_deferral)(void *context, bool is_wanted);
} stream_peers;

crew *stream_crew(stream *self);
upkeep *stream_upkeep(stream *self);
