#include "common/can/log/format.h"

#include <stdio.h>

void frame_set_bus(bus_frame *frame, unsigned bus)
{
    snprintf(frame->interface, sizeof frame->interface, "can%u", bus);
}

uint8_t fd_length(unsigned code)
{
    static const uint8_t LENGTHS[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64};
    return LENGTHS[code & 15];
}
