#include "common/can/j1939_transport.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/can/j1939.h"

#include <string.h>

enum { PGN_CONNECTION = 0xEC00, PGN_DATA = 0xEB00, PACKET_SIZE = 7 };
enum { REQUEST_TO_SEND = 16, CLEAR_TO_SEND = 17, BROADCAST = 32, ABORT = 255 };
#define TIMEOUT_US (1250 * MILLISECOND_US)

typedef struct {
    char interface[INTERFACE_NAME_SIZE];
    uint8_t source, destination;
    uint32_t pgn;
    size_t size; /* of the whole message; 0 for a free session */
    int64_t last_us;
    buffer data; /* the packets so far, without a gap */
} session;

struct j1939_transport {
    session sessions[J1939_MAX_SESSIONS];
};

j1939_transport *j1939_transport_new(void)
{
    return memory_new(1, sizeof(j1939_transport));
}

void j1939_transport_free(j1939_transport *self)
{
    for (size_t i = 0; self && i < J1939_MAX_SESSIONS; i++)
        buffer_free(&self->sessions[i].data);
    free(self);
}

static bool is_open(const session *self, int64_t now_us)
{
    return self->size && llabs(now_us - self->last_us) <= TIMEOUT_US;
}

static session *find_session(j1939_transport *self, const bus_frame *frame, uint8_t source,
                             uint8_t destination)
{
    for (session *open = self->sessions; open < self->sessions + J1939_MAX_SESSIONS; open++)
        if (open->source == source && open->destination == destination &&
            is_open(open, frame->time_us) && strcmp(open->interface, frame->interface) == 0)
            return open;
    return NULL;
}

static uint32_t pgn_of_connection(const bus_frame *frame)
{
    return (uint32_t)(frame->data[5] | frame->data[6] << 8 | (frame->data[7] & 3) << 16);
}

static void open_session(j1939_transport *self, const bus_frame *frame, uint8_t destination)
{
    size_t size = (size_t)(frame->data[1] | frame->data[2] << 8);
    if (frame->data[3] != howmany(size, PACKET_SIZE))
        return;
    for (session *spare = self->sessions; spare < self->sessions + J1939_MAX_SESSIONS; spare++) {
        if (is_open(spare, frame->time_us))
            continue;
        *spare = (session){"",   j1939_source(frame->id), destination, pgn_of_connection(frame),
                           size, frame->time_us,          spare->data};
        memcpy(spare->interface, frame->interface, sizeof spare->interface);
        buffer_clear(&spare->data);
        return;
    }
}

static void take_connection(j1939_transport *self, const bus_frame *frame, uint8_t destination)
{
    uint8_t source = j1939_source(frame->id), control = frame->data[0];
    session *sending = find_session(self, frame, source, destination);
    session *receiving = find_session(self, frame, destination, source);
    if (control == BROADCAST || control == REQUEST_TO_SEND) {
        if (sending)
            sending->size = 0;
        open_session(self, frame, destination);
    } else if (control == CLEAR_TO_SEND && receiving) {
        receiving->last_us = frame->time_us;
    } else if (control == ABORT) { /* either side may */
        if (sending && sending->pgn == pgn_of_connection(frame))
            sending->size = 0;
        if (receiving && receiving->pgn == pgn_of_connection(frame))
            receiving->size = 0;
    }
}

/* True for the last packet. */
static bool take_packet(session *open, const bus_frame *frame)
{
    size_t offset = (frame->data[0] - (size_t)1) * PACKET_SIZE;
    bool is_broadcast = open->destination == J1939_GLOBAL_ADDRESS;
    open->last_us = frame->time_us;
    /* In a connection, the receiver may ask for packets again. */
    if (is_broadcast ? offset != open->data.size : offset > open->data.size) {
        open->size = is_broadcast ? 0 : open->size;
        return false;
    }
    buffer_truncate(&open->data, offset);
    buffer_append(&open->data, frame->data + 1, MIN(open->size - offset, (size_t)PACKET_SIZE));
    return open->data.size == open->size;
}

j1939_transport_result j1939_transport_take(j1939_transport *self, const bus_frame *frame,
                                            uint32_t *id, bytes *message)
{
    uint32_t pgn = j1939_pgn(frame->id);
    uint8_t destination = (uint8_t)(frame->id >> 8);
    if (pgn != PGN_CONNECTION && pgn != PGN_DATA)
        return J1939_NOT_TRANSPORT;
    if (frame->length != CLASSIC_MAX_LENGTH)
        return J1939_WRONG_LENGTH;
    if (pgn == PGN_CONNECTION)
        return take_connection(self, frame, destination), J1939_PART;
    session *open = find_session(self, frame, j1939_source(frame->id), destination);
    if (!open || !take_packet(open, frame))
        return J1939_PART;
    open->size = 0;
    pgn = j1939_has_destination(open->pgn) ? (open->pgn & ~0xFFu) | destination : open->pgn;
    *id = (frame->id & 0x1C0000FF) | pgn << 8;
    *message = buffer_bytes(&open->data);
    return J1939_COMPLETE;
}
