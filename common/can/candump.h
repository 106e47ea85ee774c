/* The lines that candump writes: to a file (-l) and to the screen (-t, -x, -a, -i, -S, -c, -e, -8).
 *
 *   (1700000000.100000) can0 1AB#2003        also 1AB#R, 1AB##1 and data, 12345678#..., ..._C
 *    (2024-02-29 23:59:59.750000)  can0  1AB   [2]  F4 01
 */
#pragma once

#include "common/base/error.h"
#include "common/can/frame.h"

#include <stddef.h>

enum { CANDUMP_LINE_SIZE = 200 };

typedef enum {
    CANDUMP_BROKEN,
    CANDUMP_NOTHING, /* an empty line, a comment, or one of candump's remarks */
    CANDUMP_FILE_FRAME,
    CANDUMP_SCREEN_FRAME,
    CANDUMP_UNTIMED_FRAME, /* its time is 0 */
} candump_line;

/* `line` has no line end. A calendar time is read as local. `err` is set for a broken line. */
candump_line candump_parse(const char *line, bus_frame *frame, error *err);

/* As `candump -l` writes it, with the newline. Gives the length. */
size_t candump_format(const bus_frame *frame, char line[CANDUMP_LINE_SIZE]);
