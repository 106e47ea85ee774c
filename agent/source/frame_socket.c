#include "agent/source/frame_socket.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/memory.h"

#include <errno.h>
#include <linux/can.h>
#include <linux/can/raw.h>
#include <linux/time_types.h>
#include <net/if.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define FULL_BUS_FRAME_US 100

enum { RECEIVE_BUFFER_SIZE = 1 << 20, ALWAYS_SAFE_DEPTH = 10 };

typedef struct {
    struct canfd_frame frame;
    struct iovec vector;
    struct sockaddr_un sender;
    _Alignas(struct cmsghdr) uint8_t
        control[CMSG_SPACE(sizeof(struct __kernel_old_timeval)) + CMSG_SPACE(sizeof(uint32_t))];
} envelope;

static bool set_option(int descriptor, int level, int name, int value)
{
    return setsockopt(descriptor, level, name, &value, sizeof value) == 0;
}

/* SO_TIMESTAMP_OLD is the software stamp in one layout on every kernel, whatever our time_t is. */
static bool open_stamped(frame_socket *self, int family, int type, int protocol)
{
    self->route = (frame_route){socket(family, type | SOCKET_FLAGS, protocol)};
    self->overflows = 0;
    return self->route.descriptor >= 0 &&
           set_option(self->route.descriptor, SOL_SOCKET, SO_TIMESTAMP_OLD, 1);
}

static bool open_can(frame_socket *self, const char *interface)
{
    self->interface_index = if_nametoindex(interface);
    if (!self->interface_index || !open_stamped(self, AF_CAN, SOCK_RAW, CAN_RAW))
        return false;
    int can = self->route.descriptor;
    if (!set_option(can, SOL_SOCKET, SO_RCVBUFFORCE, RECEIVE_BUFFER_SIZE))
        set_option(can, SOL_SOCKET, SO_RCVBUF, RECEIVE_BUFFER_SIZE);
    struct sockaddr_can address = {AF_CAN, (int)self->interface_index};
    return set_option(can, SOL_SOCKET, SO_RXQ_OVFL, 1) &&
           set_option(can, SOL_CAN_RAW, CAN_RAW_FD_FRAMES, 1) &&
           set_option(can, SOL_CAN_RAW, CAN_RAW_ERR_FILTER, CAN_ERR_MASK) &&
           bind(can, (struct sockaddr *)&address, sizeof address) == 0;
}

bool frame_socket_open_can(frame_socket *self, const char *interface, error *err)
{
    self->longest_nap_us = INT64_MAX;
    if (open_can(self, interface))
        return true;
    error_format_errno(err, "cannot open a CAN socket");
    frame_socket_close(self);
    return false;
}

static int64_t datagram_queue_depth(void)
{
    buffer text = {0};
    error ignored;
    bool known = file_read("/proc/sys/net/unix/max_dgram_qlen", 32, &text, &ignored);
    long depth = known ? strtol(buffer_text(&text), NULL, 10) : 0;
    buffer_free(&text);
    return MAX(depth, ALWAYS_SAFE_DEPTH);
}

static void remove_if_abandoned(const struct sockaddr_un *address)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCKET_FLAGS, 0);
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
        errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(probe);
}

bool frame_socket_open_path(frame_socket *self, const char *path, error *err)
{
    struct sockaddr_un address = {AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return error_set(err, "the path %s is over %zu bytes", path, sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, strlen(path));
    remove_if_abandoned(&address);
    if (!open_stamped(self, AF_UNIX, SOCK_DGRAM, 0) ||
        bind(self->route.descriptor, (struct sockaddr *)&address, sizeof address) != 0) {
        error_format_errno(err, "cannot bind %s", path);
        frame_socket_close(self);
        return false;
    }
    self->path = path;
    self->longest_nap_us = datagram_queue_depth() * FULL_BUS_FRAME_US;
    return true;
}

void frame_socket_close(frame_socket *self)
{
    if (self->route.descriptor >= 0)
        close(self->route.descriptor);
    if (self->path)
        unlink(self->path);
    self->route.descriptor = -1;
    self->path = NULL;
}

/* Being preempted between the two readings would look like a step. */
static void observe_clocks(stamp_clock *clock)
{
    int64_t before_us, utc_us, after_us = clock_boot_us();
    int tries = 5;
    do {
        before_us = after_us;
        utc_us = clock_utc_us();
        after_us = clock_boot_us();
    } while (after_us - before_us > 100 && --tries > 0);
    stamp_clock_observe(clock, after_us, utc_us);
}

static int64_t read_control(frame_socket *self, struct msghdr *message)
{
    int64_t time_us = self->clock.now_us;
    for (struct cmsghdr *at = CMSG_FIRSTHDR(message); at; at = CMSG_NXTHDR(message, at)) {
        if (at->cmsg_type == SO_TIMESTAMP_OLD) {
            struct __kernel_old_timeval stamp;
            memcpy(&stamp, CMSG_DATA(at), sizeof stamp);
            time_us =
                stamp_clock_convert(&self->clock, (uint32_t)stamp.tv_sec, (uint32_t)stamp.tv_usec);
        } else if (at->cmsg_type == SO_RXQ_OVFL) {
            uint32_t overflows;
            memcpy(&overflows, CMSG_DATA(at), sizeof overflows);
            self->dropped_by_kernel += overflows - self->overflows;
            self->overflows = overflows;
        }
    }
    return time_us;
}

static bool unpack(const struct canfd_frame *raw, size_t size, bus_frame *frame)
{
    bool is_fd = size == CANFD_MTU;
    if ((!is_fd && size != CAN_MTU) || raw->len > (is_fd ? CANFD_MAX_DLEN : CAN_MAX_DLEN))
        return false;
    canid_t id = raw->can_id;
    frame->id = id & (id & (CAN_EFF_FLAG | CAN_ERR_FLAG) ? CAN_EFF_MASK : CAN_SFF_MASK);
    frame->flags = (uint8_t)((id & CAN_EFF_FLAG ? FRAME_EXTENDED : 0) |
                             (id & CAN_RTR_FLAG ? FRAME_REMOTE : 0) |
                             (id & CAN_ERR_FLAG ? FRAME_ERROR : 0) | (is_fd ? FRAME_FD : 0) |
                             (is_fd && raw->flags & CANFD_BRS ? FRAME_BIT_RATE_SWITCH : 0) |
                             (is_fd && raw->flags & CANFD_ESI ? FRAME_ERROR_STATE : 0));
    frame->length = raw->len;
    memcpy(frame->data, raw->data, raw->len);
    return true;
}

receive_result frame_socket_receive(frame_socket *self, reading frames[FRAME_BATCH], size_t *count)
{
    envelope envelopes[FRAME_BATCH];
    struct mmsghdr messages[FRAME_BATCH];
    for (size_t i = 0; i < FRAME_BATCH; i++) {
        envelope *e = &envelopes[i];
        e->vector = (struct iovec){&e->frame, sizeof e->frame};
        messages[i].msg_hdr = (struct msghdr){self->path ? &e->sender : NULL,
                                              sizeof e->sender,
                                              &e->vector,
                                              1,
                                              e->control,
                                              sizeof e->control};
    }
    *count = 0;
    int received = recvmmsg(self->route.descriptor, messages, FRAME_BATCH, MSG_TRUNC, NULL);
    if (received < 0 && (errno == EAGAIN || errno == EINTR))
        return RECEIVED_ALL;
    if (received < 0) {
        if (errno != ENETDOWN)
            frame_socket_close(self);
        return RECEIVE_INTERRUPTED;
    }

    observe_clocks(&self->clock);
    for (int i = 0; i < received; i++) {
        reading *next = &frames[*count];
        next->kind = READING_FRAME;
        next->time_us = read_control(self, &messages[i].msg_hdr);
        if (unpack(&envelopes[i].frame, messages[i].msg_len, &next->frame))
            ++*count;
        else
            self->malformed++;
    }
    if (self->path && received > 0 && messages[received - 1].msg_hdr.msg_namelen > 0) {
        self->route.peer = envelopes[received - 1].sender;
        self->route.peer_size = messages[received - 1].msg_hdr.msg_namelen;
    }
    return received == FRAME_BATCH ? RECEIVED_SOME : RECEIVED_ALL;
}

bool frame_route_send(const frame_route *route, const bus_frame *frame)
{
    bool is_fd = frame->flags & FRAME_FD;
    struct canfd_frame raw = {
        .can_id = frame->id | (frame->flags & FRAME_EXTENDED ? CAN_EFF_FLAG : 0) |
                  (frame->flags & FRAME_REMOTE ? CAN_RTR_FLAG : 0),
        .len = frame->length,
        .flags = frame->flags & FRAME_BIT_RATE_SWITCH ? CANFD_BRS : 0,
    };
    memcpy(raw.data, frame->data, MIN(frame->length, sizeof raw.data));
    const struct sockaddr *peer = route->peer_size ? (const struct sockaddr *)&route->peer : NULL;
    return sendto(route->descriptor, &raw, is_fd ? CANFD_MTU : CAN_MTU, MSG_NOSIGNAL, peer,
                  route->peer_size) > 0;
}
