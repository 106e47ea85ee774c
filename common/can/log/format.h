/* A format of CAN log. A new one is a file that defines this, and a row in LOG_FORMATS. */
#pragma once

#include "common/can/frame.h"
#include "common/can/log/input.h"

typedef enum { LINE_FRAME, LINE_NOTHING, LINE_BROKEN } line_result;

/* `state` starts as `state_size` zeroed bytes. */
typedef struct {
    size_t state_size;
    /* Whether this line, one of a log's first, shows the format. */
    bool (*recognises)(const char *line);
    /* Optional. May read ahead: the input is rewound afterwards. */
    void (*prepare)(void *state, log_input *input);
    /* `frame` starts zeroed. `err` is set for a broken line. */
    line_result (*read_line)(void *state, const char *line, bus_frame *frame, error *err);
} text_log_format;

/* In the order in which they are tried. */
/* clang-format off */
#define LOG_FORMATS(ROW) \
    ROW(CANDUMP_LOG) \
    ROW(ASC_LOG) \
    ROW(TRC_LOG) \
    ROW(SAVVYCAN_LOG) \
    /* end */
/* clang-format on */

#define DECLARE_LOG_FORMAT(name) extern const text_log_format name;
LOG_FORMATS(DECLARE_LOG_FORMAT)

/* Names the interface of a log's bus: the first, 0, is can0. */
void frame_set_bus(bus_frame *frame, unsigned bus);
/* The bytes that a CAN FD length code of 0 to 15 stands for. */
uint8_t fd_length(unsigned code);

#define line_broken(...) (error_format(__VA_ARGS__), LINE_BROKEN)
