/* What history keeps of a lane: the numbers that have come, and its health reports' counters. */
#pragma once

#include "server/journal/mark.h"

/* Replaces what `state` holds. `reported` may be NULL. */
void lane_state_write(const lane_mark *seen, Wire__Counters *reported, buffer *state);
/* `reported` may be NULL; else it gets a copy to free, where there is one. */
bool lane_state_read(bytes state, lane_mark *seen, Wire__Counters **reported);

static inline bool mark_has(const lane_mark *self, uint64_t number)
{
    number_run missing;
    return !mark_find_missing(self, (number_run){number, number}, &missing);
}

static inline uint64_t mark_highest(const lane_mark *self)
{
    return self->run_count ? self->runs[self->run_count - 1].last : self->through;
}

/* Without the fields that this server does not know, so it owns no memory. */
static inline Wire__Counters counters_copy(const Wire__Counters *source)
{
    Wire__Counters copy = *source;
    copy.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&wire__counters__descriptor);
    return copy;
}
