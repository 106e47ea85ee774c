#include "server/stream/lane_state.h"

#include "common/base/memory.h"
#include "common/record/message.h"
#include "proto/checkpoint.pb-c.h"

void lane_state_write(const lane_mark *seen, Wire__Counters *reported, buffer *state)
{
    buffer mark = {0};
    mark_append(seen, &mark);
    Saved__Lane saved = SAVED__LANE__INIT;
    saved.mark = to_binary(buffer_bytes(&mark));
    saved.reported = reported;
    buffer_clear(state);
    message_append(&saved.base, state);
    buffer_free(&mark);
}

bool lane_state_read(bytes state, lane_mark *seen, Wire__Counters **reported)
{
    Saved__Lane *saved = saved__lane__unpack(NULL, state.size, state.data);
    if (!saved)
        return false;
    bytes mark = from_binary(saved->mark);
    bool has_read = mark_take(seen, &mark);
    if (reported && saved->reported) {
        *reported = memory_new(1, sizeof **reported);
        **reported = counters_copy(saved->reported);
    }
    saved__lane__free_unpacked(saved, NULL);
    return has_read;
}
