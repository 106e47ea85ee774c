/* What a bus can carry: ISO-TP with OBD-II and UDS above it, and J1939 with the FMS set.
 *
 * Each has two inputs: any frames, and any messages, which are cut into the right frames here so
 * that damage reaches what reads their content.
 */
#include "common/base/clock.h"
#include "common/can/isotp.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/targets.h"

#include <assert.h>

#define LITERAL(text)                                                                              \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }

enum { PACKET_SIZE = 7, J1939_MAX_SIZE = 255 * PACKET_SIZE, FRAME_HEAD_SIZE = 5 };

/* Frames go to the decoder, or without one into `script`. */
typedef struct {
    decoder *decoding;
    buffer *script;
    int64_t time_us;
    size_t yield; /* samples and events */
} bus;

typedef void message_sender(bus *self, bytes message);

static void count_event(void *context, const vehicle_event *happened)
{
    assert(*happened->type);
    ((bus *)context)->yield++;
}

static void bus_open(bus *self, bool is_j1939)
{
    static const uds_value UDS[] = {
        {"charge", 0x7E0, 0x7E8, 0x0101, 1, 2, true, 0.5, 0, "%"},
        {"cells", 0x18DA10F1, 0x18DAF110, 0x0102, 20, 8, false, 1, 0, ""},
    };
    decoder_options options = {.obd = !is_j1939,
                               .j1939 = is_j1939,
                               .uds = UDS,
                               .uds_count = is_j1939 ? 0 : COUNT_OF(UDS),
                               .events = {count_event, self}};
    *self = (bus){.decoding = decoder_new(&options, &(error){""})};
}

static bool bus_close(bus *self)
{
    bool accepted = self->yield && !decoder_count(self->decoding).wrong_length;
    decoder_free(self->decoding);
    return accepted;
}

/* A frame in a script: the pause before it (odd for a second interface), its identifier, its data.
 */
static void send_frame(bus *self, uint8_t pause, uint32_t id, bytes data)
{
    if (self->script) {
        buffer_append_varint(self->script, FRAME_HEAD_SIZE + data.size);
        buffer_append(self->script, &pause, 1);
        buffer_append(self->script, &id, sizeof id);
        buffer_append(self->script, data.data, data.size);
        return;
    }
    self->time_us += pause * 10 * MILLISECOND_US;
    bus_frame frame = {self->time_us, id & EXTENDED_ID_MAX, 0,
                       (uint8_t)MIN(data.size, FRAME_MAX_LENGTH), "can0"};
    frame.interface[3] = pause % 2 ? '1' : '0';
    frame.flags = (frame.id > STANDARD_ID_MAX ? FRAME_EXTENDED : 0) |
                  (frame.length > CLASSIC_MAX_LENGTH ? FRAME_FD : 0);
    memcpy(frame.data, data.data, frame.length);
    self->yield += decode_checked(self->decoding, &(reading){READING_FRAME, .frame = frame});
}

/* A frame of eight bytes: `head`, then as much of `rest` as fits. */
static void send_packet(bus *self, uint32_t id, bytes head, bytes *rest)
{
    uint8_t data[CLASSIC_MAX_LENGTH];
    bytes taken;
    bytes_take(rest, MIN(rest->size, sizeof data - head.size), &taken);
    memcpy(memset(data, 0xFF, sizeof data), head.data, head.size);
    memcpy(data + head.size, taken.data, taken.size);
    send_frame(self, 0, id, (bytes){data, sizeof data});
}

/* The first byte picks the ECU. */
static void send_reply(bus *self, bytes message)
{
    bytes ecu;
    if (!bytes_take(&message, 1, &ecu) || message.size > ISOTP_MAX_SIZE)
        return;
    uint32_t id = *ecu.data < 8 ? 0x7E8u + *ecu.data : 0x18DAF100u | *ecu.data;
    uint8_t first[] = {(uint8_t)(0x10 | message.size >> 8), (uint8_t)message.size};
    send_packet(self, id, message.size > PACKET_SIZE ? (bytes){first, 2} : (bytes){first + 1, 1},
                &message);
    for (uint8_t number = 1; message.size; number++)
        send_packet(self, id, (bytes){&(uint8_t){0x20 | number % 16}, 1}, &message);
}

/* It starts with the source, the destination, and two bytes of PGN. */
static void send_j1939(bus *self, bytes message)
{
    bytes head;
    if (!bytes_take(&message, 4, &head) || message.size > J1939_MAX_SIZE)
        return;
    uint32_t source = head.data[0], route = (uint32_t)head.data[1] << 8 | source;
    if (message.size <= CLASSIC_MAX_LENGTH) {
        uint32_t pgn = (uint32_t)(head.data[2] << 8 | head.data[3]);
        send_frame(self, 0, 0x18000000 | pgn << 8 | source, message);
        return;
    }
    uint8_t opening[] = {head.data[1] == 0xFF ? 32 : 16,
                         (uint8_t)message.size,
                         (uint8_t)(message.size >> 8),
                         (uint8_t)howmany(message.size, PACKET_SIZE),
                         0xFF,
                         head.data[3],
                         head.data[2],
                         0};
    send_frame(self, 0, 0x1CEC0000 | route, (bytes){opening, sizeof opening});
    for (uint8_t number = 1; message.size; number++)
        send_packet(self, 0x1CEB0000 | route, (bytes){&number, 1}, &message);
}

static void send_scripted_frame(bus *self, bytes part)
{
    bytes head;
    uint32_t id;
    if (!bytes_take(&part, FRAME_HEAD_SIZE, &head))
        return;
    memcpy(&id, head.data + 1, sizeof id);
    send_frame(self, head.data[0], id, part);
}

static bool play(bytes input, bool is_j1939, message_sender *send)
{
    bus wire;
    bus_open(&wire, is_j1939);
    for (bytes part; take_part(&input, &part);)
        send(&wire, part);
    return bus_close(&wire);
}

static const bytes REPLIES[] = {
    LITERAL("\0\x41\x0C\x1A\xF8\x0D\x32\x05\x7B\x2F\x80"),
    LITERAL("\0\x43\2\1\x33\xC1\0"),
    LITERAL("\1\x47\1\3\1"),
    LITERAL("\0\x49\2\1"
            "1FUJGLDR0CLBP8834"),
    LITERAL("\0\x62\1\1\0\xFF\x10"),
    LITERAL("\x10\x62\1\2"
            "0123456789012345678901234567"),
    LITERAL("\x10\x62\xF1\x90"
            "1FUJGLDR0CLBP8834"),
    LITERAL("\0\x62\xF4\x0D\x32"),
};

static const bytes J1939_MESSAGES[] = {
    LITERAL("\0\xFF\xFE\xF1\xFF\0\x32\xFF\xFF\xFF\xFF\xFF"),
    LITERAL("\0\xFF\xF0\4\xF0\x7D\x7D\x40\x1F\0\xF0\x7D"),
    LITERAL("\0\xFF\xFE\xCA\4\xFF\x64\0\1\1\x6E\0\0\1"),
    LITERAL("\0\xF9\xFE\xEC"
            "1FUJGLDR0CLBP8834*"),
    LITERAL("\x1C\xFF\xFE\xF3\0\x75\x2B\x80\0\x75\x2B\x7E"),
    LITERAL("\0\xFF\xFE\xE9\1\0\0\0\2\0\0\0"),
};

void seed_diagnostic_replies(unsigned seed, buffer *input)
{
    for (unsigned i = 0; i < 3; i++)
        append_part(input, REPLIES[(seed + i) % COUNT_OF(REPLIES)]);
}

bool fuzz_diagnostic_replies(bytes input)
{
    return play(input, false, send_reply);
}

void seed_isotp_frames(unsigned seed, buffer *input)
{
    for (unsigned i = 0; i < 3; i++)
        send_reply(&(bus){.script = input}, REPLIES[(seed + i) % COUNT_OF(REPLIES)]);
    send_frame(&(bus){.script = input}, 1, 0x7E8, (bytes)LITERAL("\0\x08\x41\x0D\1\x0C\2\3\5\4.."));
}

bool fuzz_isotp_frames(bytes input)
{
    return play(input, false, send_scripted_frame);
}

void seed_j1939_messages(unsigned seed, buffer *input)
{
    for (unsigned i = 0; i < 3; i++)
        append_part(input, J1939_MESSAGES[(seed + i) % COUNT_OF(J1939_MESSAGES)]);
}

bool fuzz_j1939_messages(bytes input)
{
    return play(input, true, send_j1939);
}

void seed_j1939_frames(unsigned seed, buffer *input)
{
    for (unsigned i = 0; i < 3; i++)
        send_j1939(&(bus){.script = input}, J1939_MESSAGES[(seed + i) % COUNT_OF(J1939_MESSAGES)]);
}

bool fuzz_j1939_frames(bytes input)
{
    return play(input, true, send_scripted_frame);
}
