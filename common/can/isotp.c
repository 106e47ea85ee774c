#include "common/can/isotp.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <string.h>

enum { SINGLE_FRAME, FIRST_FRAME, CONSECUTIVE_FRAME };

typedef struct {
    char interface[INTERFACE_NAME_SIZE];
    uint32_t id;
    bool is_extended;
    size_t size; /* of the whole message; 0 for a free session */
    uint8_t next_number;
    int64_t last_us;
    buffer data;
} session;

struct isotp {
    session sessions[ISOTP_MAX_SESSIONS];
};

isotp *isotp_new(void)
{
    return memory_new(1, sizeof(isotp));
}

void isotp_free(isotp *self)
{
    for (size_t i = 0; self && i < ISOTP_MAX_SESSIONS; i++)
        buffer_free(&self->sessions[i].data);
    free(self);
}

static session *find_session(isotp *self, const bus_frame *frame)
{
    for (session *open = self->sessions; open < self->sessions + ISOTP_MAX_SESSIONS; open++)
        if (open->size && open->id == frame->id &&
            open->is_extended == ((frame->flags & FRAME_EXTENDED) != 0) &&
            strcmp(open->interface, frame->interface) == 0)
            return open;
    return NULL;
}

/* A free one, or else the one that has waited longest. */
static session *spare_session(isotp *self)
{
    session *best = self->sessions;
    for (session *other = best; best->size && other < self->sessions + ISOTP_MAX_SESSIONS; other++)
        if (!other->size || other->last_us < best->last_us)
            best = other;
    return best;
}

static isotp_result take_single(const bus_frame *frame, bytes *message)
{
    /* A CAN FD frame of over 8 bytes has the length in its second byte. */
    bool is_long = frame->data[0] == 0 && frame->length > CLASSIC_MAX_LENGTH;
    size_t start = is_long ? 2 : 1;
    *message = (bytes){frame->data + start, frame->data[start - 1]};
    return message->size && start + message->size <= frame->length ? ISOTP_COMPLETE : ISOTP_BROKEN;
}

static isotp_result take_first(isotp *self, const bus_frame *frame)
{
    size_t size = (size_t)(frame->data[0] & 15) << 8 | frame->data[1];
    if (frame->length < CLASSIC_MAX_LENGTH || size <= frame->length - 2u)
        return ISOTP_BROKEN;
    session *opened = spare_session(self);
    *opened = (session){.id = frame->id,
                        .is_extended = frame->flags & FRAME_EXTENDED,
                        .size = size,
                        .next_number = 1,
                        .last_us = frame->time_us,
                        .data = opened->data};
    memcpy(opened->interface, frame->interface, sizeof opened->interface);
    buffer_clear(&opened->data);
    buffer_append(&opened->data, frame->data + 2, frame->length - 2u);
    return ISOTP_OPENED;
}

static isotp_result take_consecutive(session *open, const bus_frame *frame, bytes *message)
{
    size_t lacking = open->size - open->data.size, size = MIN(lacking, frame->length - 1u);
    if ((frame->data[0] & 15) != open->next_number ||
        llabs(frame->time_us - open->last_us) > SECOND_US ||
        (size < lacking && frame->length < CLASSIC_MAX_LENGTH)) {
        open->size = 0;
        return ISOTP_BROKEN;
    }
    buffer_append(&open->data, frame->data + 1, size);
    open->next_number = (open->next_number + 1) & 15;
    open->last_us = frame->time_us;
    if (size < lacking)
        return ISOTP_CONTINUED;
    open->size = 0;
    *message = buffer_bytes(&open->data);
    return ISOTP_COMPLETE;
}

isotp_result isotp_take(isotp *self, const bus_frame *frame, bytes *message)
{
    if (frame->flags & (FRAME_REMOTE | FRAME_ERROR))
        return ISOTP_IGNORED;
    if (frame->length < 2)
        return ISOTP_BROKEN;
    int type = frame->data[0] >> 4;
    session *open = find_session(self, frame);
    if (type == CONSECUTIVE_FRAME && open)
        return take_consecutive(open, frame, message);
    if (type > FIRST_FRAME)
        return ISOTP_IGNORED;
    if (open) /* its sender gave it up */
        open->size = 0;
    return type == SINGLE_FRAME ? take_single(frame, message) : take_first(self, frame);
}
