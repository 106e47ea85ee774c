/* A line of candump's output as a frame, and the layout that spells it again exactly.
 *
 *     (1700000000.250000) can0 1AB#2003 R
 *      (1700000000.250000)  can0  1AB   [2]  20 03
 */
#pragma once

#include "common/base/buffer.h"
#include "common/can/frame.h"

enum { LINE_MAX_SIZE = 2048, LINE_MAX_ENDING = 15 };

/* Only bytes, without padding: it is compared and coded as such. */
typedef struct {
    uint8_t before_time, before_interface, before_id, before_length, before_data; /* spaces */
    uint8_t second_digits;   /* where zeros pad them; else 0 */
    uint8_t fraction_digits; /* 0: the line has no time */
    uint8_t length_digits;   /* 0: the log format, with '#' */
    uint8_t fd_flags;        /* the letter after "##", or 0 */
    uint8_t lower_case;
    uint8_t ending_size, ending[LINE_MAX_ENDING]; /* all after the data, line end included */
} line_layout;

/* The frame's time is in microseconds, or in nanoseconds where it has more than six decimals.
 * FRAME_EXTENDED says only that the id has eight digits. */
typedef struct {
    bus_frame frame;
    line_layout layout;
} log_line;

/* Succeeds only where log_line_format gives `text` back. */
bool log_line_parse(bytes text, log_line *line);
/* Gives the size. Safe on any layout. */
size_t log_line_format(const log_line *line, uint8_t text[LINE_MAX_SIZE]);
