/* libsocketcan makes the changes. It knows no data bit rate, and its getters print complaints about
 * interfaces that are not controllers, so those two go through netlink itself. */
#include "agent/source/can_link.h"

#include "common/base/buffer.h"

#include <errno.h>
#include <libsocketcan.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wchar.h>

typedef struct {
    struct nlmsghdr header;
    struct ifinfomsg link;
    uint8_t attributes[8192];
} link_message;

static link_message message_about(const char *interface, uint16_t type)
{
    return (link_message){
        .header = {NLMSG_LENGTH(sizeof(struct ifinfomsg)), type, NLM_F_REQUEST | NLM_F_ACK},
        .link.ifi_index = (int)if_nametoindex(interface),
    };
}

/* Replaces the request by its answer. Sets errno. */
static bool exchange(link_message *message)
{
    if (message->link.ifi_index == 0) {
        errno = ENODEV;
        return false;
    }
    int route = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (route < 0)
        return false;
    ssize_t size = send(route, message, message->header.nlmsg_len, 0);
    if (size > 0)
        size = recv(route, message, sizeof *message, 0);
    bool answered = size >= (ssize_t)message->header.nlmsg_len;
    close(route);
    if (!answered || message->header.nlmsg_type != NLMSG_ERROR)
        return answered;
    errno = -((const struct nlmsgerr *)NLMSG_DATA(&message->header))->error;
    return errno == 0;
}

/* The payload of the attribute `type` among `all`; empty where there is none. */
static bytes find_attribute(bytes all, unsigned short type)
{
    int64_t rest = (int64_t)all.size;
    for (const struct rtattr *at = (const void *)all.data; RTA_OK(at, rest);
         at = RTA_NEXT(at, rest))
        if ((at->rta_type & NLA_TYPE_MASK) == type)
            return (bytes){RTA_DATA(at), RTA_PAYLOAD(at)};
    return (bytes){0};
}

static uint32_t read_word(bytes all, unsigned short type, size_t offset)
{
    bytes found = find_attribute(all, type);
    uint32_t word = 0;
    if (found.size >= offset + sizeof word)
        memcpy(&word, found.data + offset, sizeof word);
    return word;
}

static link_state read_controller(bytes can)
{
    uint32_t mode = read_word(can, IFLA_CAN_CTRLMODE, offsetof(struct can_ctrlmode, flags));
    uint32_t state = read_word(can, IFLA_CAN_STATE, 0);
    return (link_state){
        .state = state == CAN_STATE_BUS_OFF         ? BUS_OFF
                 : state == CAN_STATE_ERROR_PASSIVE ? BUS_ERROR_PASSIVE
                                                    : BUS_ACTIVE,
        .is_controller = find_attribute(can, IFLA_CAN_STATE).size > 0,
        .setup.bitrate = read_word(can, IFLA_CAN_BITTIMING, 0),
        .setup.data_bitrate =
            mode & CAN_CTRLMODE_FD ? read_word(can, IFLA_CAN_DATA_BITTIMING, 0) : 0,
        .setup.restart_ms = read_word(can, IFLA_CAN_RESTART_MS, 0),
        .setup.listen_only = mode & CAN_CTRLMODE_LISTENONLY,
    };
}

link_state can_link_read(const char *interface, error *err)
{
    link_message message = message_about(interface, RTM_GETLINK);
    if (!exchange(&message)) {
        if (errno == ENODEV)
            error_format(err, "there is no such interface");
        else
            error_format_errno(err, "cannot read its state");
        return (link_state){BUS_MISSING};
    }
    if (message.link.ifi_type != ARPHRD_CAN) {
        error_format(err, "it is not a CAN interface");
        return (link_state){BUS_MISSING};
    }
    bytes all = {message.attributes, IFLA_PAYLOAD(&message.header)};
    link_state link =
        read_controller(find_attribute(find_attribute(all, IFLA_LINKINFO), IFLA_INFO_DATA));
    if (!(message.link.ifi_flags & IFF_UP))
        link.state = BUS_DOWN;
    return link;
}

/* The kernel takes CAN FD's mode and both rates only in one message. */
static bool set_fd_bitrates(const char *interface, uint32_t bitrate, uint32_t data_bitrate)
{
    struct {
        struct rtattr info, kind;
        char name[4];
        struct rtattr data, mode_head;
        struct can_ctrlmode mode;
        struct rtattr timing_head;
        struct can_bittiming timing;
        struct rtattr data_timing_head;
        struct can_bittiming data_timing;
    } change = {
        {sizeof change, IFLA_LINKINFO},
        {RTA_LENGTH(sizeof change.name), IFLA_INFO_KIND},
        "can",
        {sizeof change - offsetof(__typeof__(change), data), IFLA_INFO_DATA},
        {RTA_LENGTH(sizeof change.mode), IFLA_CAN_CTRLMODE},
        {CAN_CTRLMODE_FD, CAN_CTRLMODE_FD},
        {RTA_LENGTH(sizeof change.timing), IFLA_CAN_BITTIMING},
        {.bitrate = bitrate},
        {RTA_LENGTH(sizeof change.data_timing), IFLA_CAN_DATA_BITTIMING},
        {.bitrate = data_bitrate},
    };
    link_message message = message_about(interface, RTM_NEWLINK);
    memcpy(message.attributes, &change, sizeof change);
    message.header.nlmsg_len += sizeof change;
    return exchange(&message);
}

static bool set_bitrates(const char *interface, const link_setup *has, const link_setup *wanted,
                         error *err)
{
    uint32_t bitrate = wanted->bitrate ? wanted->bitrate : has->bitrate;
    if (!bitrate)
        return error_set(err, "it has no bit rate: set bitrate in [can %s]", interface);
    if (wanted->data_bitrate) {
        if ((bitrate != has->bitrate || wanted->data_bitrate != has->data_bitrate) &&
            !set_fd_bitrates(interface, bitrate, wanted->data_bitrate))
            return error_errno(err, "cannot set CAN FD at %u and %u bit/s", bitrate,
                               wanted->data_bitrate);
    } else if (bitrate != has->bitrate && can_set_bitrate(interface, bitrate) != 0) {
        return error_errno(err, "cannot set %u bit/s", bitrate);
    }
    return true;
}

static setup_result configure(const char *interface, const link_state *present,
                              const link_setup *wanted, error *err)
{
    /* libsocketcan calls perror, which spoils errno if nothing has been written to stderr yet. */
    fwide(stderr, -1);
    if (can_do_stop(interface) != 0) {
        error_format_errno(err, "cannot stop it");
        return SETUP_FAILED;
    }
    struct can_ctrlmode mode = {CAN_CTRLMODE_LISTENONLY,
                                wanted->listen_only ? CAN_CTRLMODE_LISTENONLY : 0};
    if (wanted->listen_only != present->setup.listen_only &&
        can_set_ctrlmode(interface, &mode) != 0) {
        setup_result result = errno == EOPNOTSUPP ? SETUP_IMPOSSIBLE : SETUP_FAILED;
        error_format_errno(err, "cannot turn listen-only mode %s", mode.flags ? "on" : "off");
        if (present->state != BUS_DOWN)
            can_do_start(interface);
        return result;
    }
    /* Some drivers cannot restart by themselves. The plan then restarts them. */
    if (wanted->restart_ms != present->setup.restart_ms)
        can_set_restart_ms(interface, wanted->restart_ms);
    return set_bitrates(interface, &present->setup, wanted, err) ? SETUP_DONE : SETUP_FAILED;
}

setup_result can_link_apply(const char *interface, const link_state *present,
                            const link_setup *wanted, error *err)
{
    link_message no_change = message_about(interface, RTM_SETLINK);
    if (!exchange(&no_change) && errno == EPERM) {
        error_format(err, "setting it up needs CAP_NET_ADMIN");
        return SETUP_IMPOSSIBLE;
    }
    setup_result result =
        present->is_controller ? configure(interface, present, wanted, err) : SETUP_DONE;
    if (result == SETUP_DONE && can_do_start(interface) != 0) {
        error_format_errno(err, "cannot start it");
        return SETUP_FAILED;
    }
    return result;
}
