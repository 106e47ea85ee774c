/* A running car on a CAN interface: an engine ECU, a gearbox ECU and some traffic. Ending the
 * program puts it to sleep. The kernel's ISO-TP judges the tester's flow control and padding.
 *
 *   ecus INTERFACE 11|29
 */
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tests/support/ecu.h"

#include <err.h>
#include <linux/can.h>
#include <linux/can/isotp.h>
#include <net/if.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ECU_COUNT = 2, TRAFFIC_PERIOD_MS = 100 };

static const ecu ECUS[ECU_COUNT] = {
    {{0x04, 0x05, 0x0C, 0x0D, 0x0F, 0x11, 0x2F, 0x42},
     .stored_codes = {0x0301, 0x0420, 0x0171},
     .pending_codes = {0x0128},
     .has_vin = true,
     .has_uds = true,
     .rpm = 1850,
     .speed_kmh = 62},
    {{0xA6}, .stored_codes = {0x0700}},
};

static int open_can(const char *interface, int type, int protocol, canid_t from, canid_t to)
{
    struct sockaddr_can address = {AF_CAN, (int)if_nametoindex(interface),
                                   .can_addr.tp = {from, to}};
    struct can_isotp_options padded = {CAN_ISOTP_TX_PADDING | CAN_ISOTP_RX_PADDING |
                                       CAN_ISOTP_CHK_PAD_LEN};
    int can = socket(AF_CAN, type, protocol);
    if (can < 0 ||
        (protocol == CAN_ISOTP &&
         setsockopt(can, SOL_CAN_ISOTP, CAN_ISOTP_OPTS, &padded, sizeof padded) != 0) ||
        bind(can, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "%s", interface);
    return can;
}

static int open_ecu(const char *interface, bool extended, canid_t index)
{
    canid_t address = 0x10 + 8 * index;
    return open_can(interface, SOCK_DGRAM, CAN_ISOTP,
                    extended ? CAN_EFF_FLAG | 0x18DA00F1 | address << 8 : 0x7E0 + index,
                    extended ? CAN_EFF_FLAG | 0x18DAF100 | address : 0x7E8 + index);
}

static void answer(size_t index, int transport, bytes request)
{
    buffer reply = {0};
    if (ecu_answer(&ECUS[index], request, &reply) && write(transport, reply.data, reply.size) < 0)
        warn("cannot answer");
    buffer_free(&reply);
}

static void serve(struct pollfd waits[ECU_COUNT + 1], canid_t broadcast_id)
{
    struct can_frame frame;
    const struct pollfd *bus = &waits[ECU_COUNT];
    bool to_all = bus->revents && read(bus->fd, &frame, sizeof frame) > 0 &&
                  frame.can_id == broadcast_id && frame.len == CAN_MAX_DLEN && frame.data[0] > 0 &&
                  frame.data[0] < CAN_MAX_DLEN;
    for (size_t i = 0; i < ECU_COUNT; i++) {
        uint8_t request[CAN_MAX_DLEN];
        ssize_t size = waits[i].revents ? read(waits[i].fd, request, sizeof request) : 0;
        if (size > 0)
            answer(i, waits[i].fd, (bytes){request, (size_t)size});
        if (to_all)
            answer(i, waits[i].fd, (bytes){frame.data + 1, frame.data[0]});
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: ecus INTERFACE 11|29");
    bool extended = strcmp(argv[2], "29") == 0;
    int bus = open_can(argv[1], SOCK_RAW, CAN_RAW, 0, 0);
    struct pollfd waits[] = {{open_ecu(argv[1], extended, 0), POLLIN},
                             {open_ecu(argv[1], extended, 1), POLLIN},
                             {bus, POLLIN}};
    for (int64_t traffic_us = 0; poll(waits, COUNT_OF(waits), TRAFFIC_PERIOD_MS) >= 0;) {
        serve(waits, extended ? CAN_EFF_FLAG | 0x18DB33F1 : 0x7DF);
        if (clock_boot_us() < traffic_us)
            continue;
        traffic_us = clock_boot_us() + TRAFFIC_PERIOD_MS * MILLISECOND_US;
        if (write(bus, &(struct can_frame){0x0AA, .len = 1}, CAN_MTU) < 0)
            warn("cannot send");
    }
    err(1, "poll");
}
