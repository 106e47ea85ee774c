/* A frame's data, or what a transport protocol put together from several frames. */
#pragma once

#include "common/base/buffer.h"

typedef struct {
    const char *interface;
    uint32_t id;
    bool is_extended;
    bool is_multi_packet;
    bytes data;
} bus_message;
