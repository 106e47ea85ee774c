/* Plays a log's frames round and round into a Unix datagram socket, one at a time and evenly paced,
 * as a busy bus would bring them. */
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/cli/options.h"
#include "common/config/quantity.h"
#include "common/decode/recording.h"

#include <linux/can.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef ARRAY(struct can_frame) can_frame_list;

static bool load_frames(const char *log, can_frame_list *frames, error *err)
{
    recording *drive = recording_open(&(recording_options){.logs = &log, .log_count = 1}, err);
    if (!drive)
        return false;
    reading next;
    recording_result result = RECORDING_END;
    while ((result = recording_next(drive, &next, err)) == RECORDING_READING) {
        const bus_frame *frame = &next.frame;
        if (frame->flags & ~FRAME_EXTENDED)
            continue;
        struct can_frame classic = {.can_id = frame->id | (frame->flags ? CAN_EFF_FLAG : 0),
                                    .len = frame->length};
        memcpy(classic.data, frame->data, frame->length);
        array_push(frames, classic);
    }
    recording_close(drive);
    return result == RECORDING_END &&
           (frames->count > 0 || error_set(err, "%s has no classic data frames", log));
}

static bool play(const can_frame_list *frames, const char *path, int64_t rate, int64_t count,
                 error *err)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int bus = socket(AF_UNIX, SOCK_DGRAM, 0);
    bool ok = connect(bus, (struct sockaddr *)&address, sizeof address) == 0;
    prctl(PR_SET_TIMERSLACK, 1);
    int64_t began_us = clock_boot_us();
    for (int64_t i = 0; ok && i < count; i++) {
        int64_t early_us = began_us + i * SECOND_US / rate - clock_boot_us();
        if (early_us > 0)
            clock_sleep_us(early_us);
        ok = send(bus, &frames->items[(size_t)i % frames->count], CAN_MTU, 0) == CAN_MTU;
    }
    if (!ok)
        error_format_errno(err, "cannot send to %s", path);
    close(bus);
    return ok;
}

int main(int argc, char **argv)
{
    const command_spec spec = {"pace_frames",
                               "LOG SOCKET FRAMES_A_SECOND COUNT",
                               "Plays a log's frames into a socket at a steady rate.",
                               (const option_spec[]){{0}},
                               .min_operands = 4,
                               .max_operands = 4};
    char **operands = options_parse(&spec, argc, argv).items;
    error err;
    int64_t rate = 0, count = 0;
    can_frame_list frames = {0};
    bool done = parse_integer(operands[2], 1, SECOND_US, &rate, &err) &&
                parse_integer(operands[3], 1, INT32_MAX, &count, &err) &&
                load_frames(operands[0], &frames, &err) &&
                play(&frames, operands[1], rate, count, &err);
    free(frames.items);
    if (!done)
        log_error("%s", err.text);
    return done ? EXIT_DONE : EXIT_FAILED;
}
