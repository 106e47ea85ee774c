/* A vehicle's raw captures, as a candump log. They are decoded here and nowhere else. */
#include "server/api/routes.h"

#include "common/base/log.h"
#include "common/can/candump.h"
#include "common/record/limits.h"
#include "server/api/data/query.h"
#include "server/stream/chain_cursor.h"
#include "server/stream/duty.h"

typedef struct {
    history_query history;
    chain_info place; /* the chain being read */
    chain_list next;
    chain_replay replay;
    frame_list frames;
} frame_export;

static void close_frames(void *context)
{
    frame_export *self = context;
    chain_replay_free(&self->replay);
    history_query_close(&self->history);
    free(self->next.items);
    free(self->frames.items);
    free(self);
}

static bool open_next_chain(frame_export *self)
{
    if (self->replay.cursor.next < self->replay.info.readable)
        log_warning("%s: a capture does not decode to its end", self->history.vehicle.name);
    self->next.count = 0;
    history_list_chains(self->history.store, &self->place, 1, &self->next);
    if (self->next.count == 0 ||
        self->next.items->from_us >= self->history.to_us + CHAIN_MAX_SPAN_US)
        return false;
    self->place = self->next.items[0];
    chain_replay_open(&self->replay, &self->place);
    return true;
}

static body_result read_frames(void *context, buffer *part, error *err)
{
    frame_export *self = context;
    self->frames.count = 0;
    bool has_more = chain_replay_frames(&self->replay, &self->frames) || open_next_chain(self);
    /* Any frame may hold a position. */
    withholder guard = {self->history.store, self->history.vehicle.id};
    for (size_t i = 0; i < self->frames.count; i++) {
        const bus_frame *frame = &self->frames.items[i];
        char line[CANDUMP_LINE_SIZE];
        if (frame->time_us >= self->history.from_us && frame->time_us < self->history.to_us &&
            !withholder_hides(&guard, frame->time_us))
            buffer_append(part, line, candump_format(frame, line));
    }
    return !history_check(self->history.store, err) ? BODY_FAILED
           : has_more                               ? BODY_MORE
                                                    : BODY_DONE;
}

void route_frames(request *call)
{
    frame_export *self = memory_new(1, sizeof *self);
    if (!history_query_open(&self->history, call)) {
        close_frames(self);
        return;
    }
    self->replay = (chain_replay){self->history.catalogs, self->history.store};
    self->place = (chain_info){.lane.vehicle = self->history.vehicle.id,
                               .kind = CHAIN_FRAMES,
                               .from_us = self->history.from_us - CHAIN_MAX_SPAN_US - 1};
    reply_stream(call, "text/plain", (body_source){read_frames, close_frames, self});
}
