#include "common/can/log/blf.h"

#include "common/base/memory.h"
#include "common/can/bit_field.h"
#include "common/can/log/format.h"
#include "common/signal/calendar.h"

#include <string.h>
#include <zlib.h>

#define OBJECT_SIGNATURE "LOBJ"

enum { FILE_HEADER_SIZE = 72, BASE_HEADER_SIZE = 16, OBJECT_HEADER_SIZE = 32, MAX_PADDING = 7 };
enum { STORED = 0, DEFLATED = 2 };

enum {
    CAN_MESSAGE = 1,
    CAN_ERROR = 2,
    CONTAINER = 10,
    CAN_ERROR_EXTENDED = 73,
    CAN_MESSAGE_2 = 86,
    CAN_FD_MESSAGE = 100,
    CAN_FD_MESSAGE_64 = 101,
    CAN_FD_ERROR_64 = 104,
};

struct blf_reader {
    log_input *input;
    int64_t start_us;
    buffer outer;   /* the file's current object */
    buffer objects; /* unpacked; one may go on in the next container */
    size_t next;    /* in those */
};

/* Little-endian; 0 where `data` is too short. */
static uint64_t number_at(bytes data, unsigned offset, unsigned size)
{
    bit_field field = bit_field_little(offset * 8, size * 8, false);
    return field.size_needed <= data.size ? bit_field_read(&field, data.data) : 0;
}

/* A Windows SYSTEMTIME; all zero where the log has no date. */
static int64_t read_start(bytes header)
{
    int parts[8];
    for (unsigned i = 0; i < COUNT_OF(parts); i++)
        parts[i] = (int)number_at(header, 40 + 2 * i, 2);
    calendar_time date = {parts[0], parts[1], parts[3],       parts[4],
                          parts[5], parts[6], parts[7] * 1000};
    int64_t start_us = 0;
    return calendar_local(&date, &start_us) ? start_us : 0;
}

blf_reader *blf_open(log_input *input, error *err)
{
    size_t size = (size_t)number_at(log_input_peek(input, 8), 4, 4);
    bytes header = log_input_take(input, MIN(size, (size_t)LOG_LOOKAHEAD_SIZE));
    if (size < FILE_HEADER_SIZE || header.size < size)
        return error_format(err, "%s: the BLF header is damaged", log_input_name(input)), NULL;
    return memory_copy(&(blf_reader){input, read_start(header)}, sizeof(blf_reader));
}

void blf_close(blf_reader *self)
{
    if (!self)
        return;
    buffer_free(&self->outer);
    buffer_free(&self->objects);
    free(self);
}

/* 0 unless an object of a sound size starts here. */
static size_t object_size(bytes data)
{
    size_t size = (size_t)number_at(data, 8, 4);
    bool is_sound = size >= BASE_HEADER_SIZE && size <= BLF_MAX_CONTAINER_SIZE &&
                    memcmp(data.data, OBJECT_SIGNATURE, 4) == 0;
    return is_sound ? size : 0;
}

/* Reads the file's next object into `outer`: as much of it as there is. */
static bool read_outer(blf_reader *self)
{
    size_t size = 0, skipped = 0;
    while (!(size = object_size(log_input_peek(self->input, BASE_HEADER_SIZE))) &&
           log_input_take(self->input, 1).size)
        skipped++;
    if (skipped > MAX_PADDING)
        log_input_report(self->input, "bytes that are no BLF object");
    buffer_clear(&self->outer);
    while (self->outer.size < size) {
        bytes part =
            log_input_take(self->input, MIN(size - self->outer.size, (size_t)LOG_LOOKAHEAD_SIZE));
        if (!part.size)
            break;
        buffer_append(&self->outer, part.data, part.size);
    }
    return size > 0;
}

/* Keeps what it could unpack, as a log that was cut off ends inside a container. */
static bool unpack(bytes container, buffer *objects)
{
    uint64_t method = number_at(container, 16, 2);
    uLongf size = (uLongf)number_at(container, 24, 4);
    if (container.size < OBJECT_HEADER_SIZE || size > BLF_MAX_CONTAINER_SIZE)
        return false;
    bytes packed = {container.data + OBJECT_HEADER_SIZE, container.size - OBJECT_HEADER_SIZE};
    if (method == STORED)
        buffer_append(objects, packed.data, packed.size);
    if (method != DEFLATED)
        return method == STORED;
    size_t before = objects->size;
    int status = uncompress(buffer_extend(objects, size), &size, packed.data, packed.size);
    bool is_cut_off = container.size < object_size(container);
    buffer_truncate(objects, before + (status == Z_OK || is_cut_off ? size : 0));
    return status == Z_OK;
}

static bool read_more(blf_reader *self)
{
    size_t left = self->objects.size - self->next;
    if (self->next)
        memmove(self->objects.data, self->objects.data + self->next, left);
    buffer_truncate(&self->objects, left);
    self->next = 0;
    if (!read_outer(self)) {
        if (left > MAX_PADDING)
            log_input_report(self->input, "the last BLF object, which is cut off");
        buffer_clear(&self->objects);
        return false;
    }
    bytes outer = buffer_bytes(&self->outer);
    if (number_at(outer, 12, 4) != CONTAINER) {
        buffer_append(&self->objects, outer.data, outer.size);
    } else if (!unpack(outer, &self->objects)) {
        log_input_report(self->input, "a BLF container that is damaged or cut off");
        if (self->objects.size == left)
            buffer_clear(&self->objects);
    }
    return true;
}

static bool next_object(blf_reader *self, bytes *object)
{
    for (size_t skipped = 0;;) {
        size_t left = self->objects.size - self->next;
        bytes rest = {left ? self->objects.data + self->next : NULL, left};
        size_t size = object_size(rest);
        if (!size && left >= BASE_HEADER_SIZE) {
            self->next++;
            if (++skipped == MAX_PADDING + 1)
                log_input_report(self->input, "bytes that are no BLF object");
        } else if (size && size <= left) {
            *object = (bytes){rest.data, size};
            self->next += size;
            return true;
        } else if (!read_more(self)) {
            return false;
        }
    }
}

static uint8_t flag_if(uint64_t bits, uint64_t mask, uint8_t flag)
{
    return bits & mask ? flag : 0;
}

/* Where each type keeps its data; 0 for a type that is no data frame. */
static size_t read_layout(uint64_t type, bytes body, bus_frame *frame, uint64_t *length)
{
    uint64_t flags = number_at(body, 2, 1);
    switch (type) {
    case CAN_MESSAGE:
    case CAN_MESSAGE_2:
        frame->flags = flag_if(flags, 0x80, FRAME_REMOTE);
        *length = MIN(number_at(body, 3, 1), (uint64_t)CLASSIC_MAX_LENGTH);
        return 8;
    case CAN_FD_MESSAGE:
        frame->flags = flag_if(flags, 0x80, FRAME_REMOTE);
        flags = number_at(body, 13, 1);
        frame->flags |= flag_if(flags, 1, FRAME_FD) | flag_if(flags, 2, FRAME_BIT_RATE_SWITCH) |
                        flag_if(flags, 4, FRAME_ERROR_STATE);
        *length = number_at(body, 14, 1);
        return 20;
    case CAN_FD_MESSAGE_64:
        flags = number_at(body, 12, 4);
        frame->flags = flag_if(flags, 0x10, FRAME_REMOTE) | flag_if(flags, 0x1000, FRAME_FD) |
                       flag_if(flags, 0x2000, FRAME_BIT_RATE_SWITCH) |
                       flag_if(flags, 0x4000, FRAME_ERROR_STATE);
        *length = number_at(body, 2, 1);
        return 40;
    default:
        return 0;
    }
}

static line_result read_frame(const blf_reader *self, bytes object, bus_frame *frame)
{
    uint64_t type = number_at(object, 12, 4), length = 0;
    size_t header_size = MIN((size_t)number_at(object, 4, 2), object.size);
    bytes body = {object.data + header_size, object.size - header_size};
    *frame = (bus_frame){0};
    size_t data_offset = read_layout(type, body, frame, &length);
    if (type == CAN_ERROR || type == CAN_ERROR_EXTENDED || type == CAN_FD_ERROR_64)
        frame->flags = FRAME_ERROR;
    else if (!data_offset)
        return LINE_NOTHING;

    bool in_tens_of_us = number_at(object, 16, 4) == 1; /* else in nanoseconds */
    uint64_t time = number_at(object, 24, 8);
    bool has_data = data_offset && !(frame->flags & FRAME_REMOTE);
    if (header_size < OBJECT_HEADER_SIZE || length > FRAME_MAX_LENGTH ||
        data_offset + (has_data ? length : 0) > body.size || (in_tens_of_us && time >> 50))
        return LINE_BROKEN;
    frame->time_us = self->start_us + (int64_t)(in_tens_of_us ? time * 10 : (time + 500) / 1000);
    bool has_short_channel = type == CAN_FD_MESSAGE_64 || type == CAN_FD_ERROR_64;
    frame_set_bus(frame, MAX((unsigned)number_at(body, 0, has_short_channel ? 1 : 2), 1u) - 1);
    uint64_t id = data_offset ? number_at(body, 4, 4) : 0;
    frame->id = (uint32_t)(id & EXTENDED_ID_MAX);
    frame->flags |= id > STANDARD_ID_MAX ? FRAME_EXTENDED : 0;
    frame->length = (uint8_t)length;
    if (has_data)
        memcpy(frame->data, body.data + data_offset, frame->length);
    return LINE_FRAME;
}

bool blf_next(blf_reader *self, bus_frame *frame)
{
    for (bytes object; next_object(self, &object);) {
        line_result result = read_frame(self, object, frame);
        if (result == LINE_FRAME)
            return true;
        if (result == LINE_BROKEN)
            log_input_report(self->input, "a BLF frame whose length or time cannot be right");
    }
    return false;
}
