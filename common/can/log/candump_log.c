/* candump's logs, whose times may be absolute, count from zero, be steps (-td), or be missing. */
#include "common/can/log/format.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/can/candump.h"

enum { FRAMES_TO_JUDGE = 50 };
#define LONGEST_STEP_US (1000 * SECOND_US)

typedef struct {
    bool has_steps, has_no_times;
    int64_t time_us;
} candump_log;

static bool recognises(const char *line)
{
    bus_frame frame;
    error ignored;
    candump_line kind = candump_parse(line, &frame, &ignored);
    return kind != CANDUMP_BROKEN && kind != CANDUMP_NOTHING;
}

/* -td and -tz look alike, but steps fall about as often as they rise, or never change. */
static void prepare(void *state, log_input *input)
{
    candump_log *self = state;
    int count = 0, falls = 0, changes = 0;
    int64_t last_us = 0;
    for (const char *line; count < FRAMES_TO_JUDGE && (line = log_input_line(input));) {
        bus_frame frame;
        error ignored;
        candump_line kind = candump_parse(line, &frame, &ignored);
        if (kind == CANDUMP_BROKEN || kind == CANDUMP_NOTHING)
            continue;
        self->has_no_times = kind == CANDUMP_UNTIMED_FRAME && count == 0;
        if (kind != CANDUMP_SCREEN_FRAME || frame.time_us > LONGEST_STEP_US)
            break;
        falls += frame.time_us < last_us;
        changes += ++count > 2 && frame.time_us != last_us;
        last_us = frame.time_us;
    }
    self->has_steps = count > 2 && last_us > 0 && (falls * 5 >= count || changes == 0);
    if (self->has_steps)
        log_info("%s: its times are steps (candump -td), and are added up", log_input_name(input));
    if (self->has_no_times)
        log_warning("%s: it has no times (use candump -ta), so its frames are set 1 ms apart",
                    log_input_name(input));
}

static line_result read_line(void *state, const char *line, bus_frame *frame, error *err)
{
    candump_log *self = state;
    candump_line kind = candump_parse(line, frame, err);
    if (kind == CANDUMP_BROKEN || kind == CANDUMP_NOTHING)
        return kind == CANDUMP_BROKEN ? LINE_BROKEN : LINE_NOTHING;
    if (kind == CANDUMP_UNTIMED_FRAME) {
        if (!self->has_no_times)
            return line_broken(err, "expected a time such as (1700000000.100000)");
        frame->time_us = self->time_us;
        self->time_us += MILLISECOND_US;
    } else if (self->has_steps) {
        if (frame->time_us < -LONGEST_STEP_US || frame->time_us > DAY_US)
            return line_broken(err, "expected a step of time, as on the lines before");
        frame->time_us = self->time_us += frame->time_us;
    }
    return LINE_FRAME;
}

const text_log_format CANDUMP_LOG = {sizeof(candump_log), recognises, prepare, read_line};
