/* One frame of a CAN or CAN FD bus. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { CLASSIC_MAX_LENGTH = 8, FRAME_MAX_LENGTH = 64, INTERFACE_NAME_SIZE = 16 };
enum { STANDARD_ID_MAX = 0x7FF, EXTENDED_ID_MAX = 0x1FFFFFFF };

enum {
    FRAME_EXTENDED = 1 << 0,
    FRAME_REMOTE = 1 << 1, /* `length` is what it asks for; it has no data */
    FRAME_ERROR = 1 << 2,  /* `id` holds the kernel's error classes */
    FRAME_FD = 1 << 3,
    FRAME_BIT_RATE_SWITCH = 1 << 4,
    FRAME_ERROR_STATE = 1 << 5,
};

typedef struct {
    int64_t time_us;
    uint32_t id; /* 11 or 29 bits, without flags */
    uint8_t flags;
    uint8_t length;
    char interface[INTERFACE_NAME_SIZE]; /* padded with NULs */
    uint8_t data[FRAME_MAX_LENGTH];
} bus_frame;

/* In two parts, which compile to a few wide stores; one would be a slow string instruction. */
static inline void frame_clear(bus_frame *self)
{
    memset(self, 0, offsetof(bus_frame, data));
    memset(self->data, 0, sizeof self->data);
}
