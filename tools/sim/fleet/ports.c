#include "tools/sim/fleet/ports.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WANTED_BUFFER_BYTES = 4 << 20,
    VEHICLES_PER_WIDE_SOCKET = 1 << 17, /* it holds a second of their replies */
    VEHICLES_PER_NARROW_SOCKET = 256,
    SEND_BATCH = 64,
    MAX_BATCHES_IN_A_ROW = 16,
    FIRST_LOOPBACK_SOURCE = 0x7F010000,
    IPV4_UDP_HEADERS = 28,
    IPV6_UDP_HEADERS = 48,
    MAX_DATAGRAM = 1500,
    MAX_READY_SOCKETS = 512,
    RECEIVE_BATCH = 64,
};

typedef struct {
    _Alignas(struct cmsghdr) uint8_t data[CMSG_SPACE(sizeof(struct in_pktinfo))];
} address_control;

/* Datagrams that leave one socket with one system call. */
typedef struct {
    int socket;
    unsigned count;
    struct mmsghdr messages[SEND_BATCH];
    struct iovec contents[SEND_BATCH];
    address_control controls[SEND_BATCH];
    uint8_t data[SEND_BATCH][MAX_DATAGRAM];
} send_queue;

struct ports {
    struct sockaddr_storage server;
    socklen_t server_size;
    uint32_t vehicle_count, vehicles_per_socket;
    ARRAY(int) sockets;
    int poller;
    ports_counts counts;
    send_queue queue;
};

static bool is_ipv4_loopback(const struct sockaddr *address)
{
    const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)address;
    return address->sa_family == AF_INET &&
           ntohl(ipv4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool shares_sockets(const ports *self)
{
    return self->vehicles_per_socket > 1;
}

/* Gives how many vehicles can then share it. */
static uint32_t widen_buffer(int shared)
{
    int size = WANTED_BUFFER_BYTES;
    setsockopt(shared, SOL_SOCKET, SO_RCVBUF, &size, sizeof size);
    if (getsockopt(shared, SOL_SOCKET, SO_RCVBUF, &size, &(socklen_t){sizeof size}) != 0)
        size = 0;
    return size >= WANTED_BUFFER_BYTES ? VEHICLES_PER_WIDE_SOCKET : VEHICLES_PER_NARROW_SOCKET;
}

static bool resolve(ports *self, const endpoint *server, error *err)
{
    char port[8];
    snprintf(port, sizeof port, "%u", server->port);
    struct addrinfo *found = NULL;
    int status =
        getaddrinfo(server->host, port, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);
    if (status != 0)
        return error_set(err, "cannot resolve %s: %s", server->host, gai_strerror(status));
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *other = found->ai_next; other; other = other->ai_next)
        if (is_ipv4_loopback(other->ai_addr))
            chosen = other;
    memcpy(&self->server, chosen->ai_addr, chosen->ai_addrlen);
    self->server_size = chosen->ai_addrlen;
    self->vehicles_per_socket = is_ipv4_loopback(chosen->ai_addr) ? VEHICLES_PER_NARROW_SOCKET : 1;
    freeaddrinfo(found);
    return true;
}

static void raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool add_socket(ports *self, error *err)
{
    int added = socket(self->server.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (added < 0 && errno == EMFILE)
        return error_set(err,
                         "the limit on open files allows only %zu vehicles; raise it (ulimit -n), "
                         "or run on the server's machine with --server coaps://127.0.0.1",
                         self->sockets.count * self->vehicles_per_socket);
    if (added < 0)
        return error_errno(err, "cannot open a socket");
    struct epoll_event event = {EPOLLIN, {.u32 = (uint32_t)self->sockets.count}};
    array_push(&self->sockets, added);
    if (shares_sockets(self)) {
        uint32_t room = widen_buffer(added);
        self->vehicles_per_socket = self->sockets.count == 1 ? room : self->vehicles_per_socket;
        /* A datagram that is never split needs no id, which the kernel is slow to choose. */
        setsockopt(added, IPPROTO_IP, IP_MTU_DISCOVER, &(int){IP_PMTUDISC_DO}, sizeof(int));
    }
    bool ready = !shares_sockets(self) ||
                 setsockopt(added, IPPROTO_IP, IP_PKTINFO, &(int){1}, sizeof(int)) == 0;
    return (ready && epoll_ctl(self->poller, EPOLL_CTL_ADD, added, &event) == 0) ||
           error_errno(err, "cannot set up a socket");
}

ports *ports_open(const endpoint *server, uint32_t vehicle_count, error *err)
{
    raise_file_limit();
    ports *self = memory_new(1, sizeof *self);
    self->vehicle_count = vehicle_count;
    self->poller = epoll_create1(EPOLL_CLOEXEC);
    bool ok = (self->poller >= 0 || error_errno(err, "epoll")) && resolve(self, server, err);
    while (ok && self->sockets.count * self->vehicles_per_socket < vehicle_count)
        ok = add_socket(self, err);
    if (ok)
        return self;
    ports_close(self);
    return NULL;
}

void ports_close(ports *self)
{
    if (!self)
        return;
    ports_flush(self);
    for (size_t i = 0; i < self->sockets.count; i++)
        close(self->sockets.items[i]);
    if (self->poller >= 0)
        close(self->poller);
    free(self->sockets.items);
    free(self);
}

static size_t ip_size(const ports *self, size_t payload_size)
{
    return payload_size + (self->server.ss_family == AF_INET ? IPV4_UDP_HEADERS : IPV6_UDP_HEADERS);
}

static void set_source(struct msghdr *message, address_control *control, uint32_t vehicle)
{
    message->msg_control = control->data;
    message->msg_controllen = sizeof control->data;
    struct cmsghdr *header = (struct cmsghdr *)control->data;
    header->cmsg_level = IPPROTO_IP;
    header->cmsg_type = IP_PKTINFO;
    header->cmsg_len = CMSG_LEN(sizeof(struct in_pktinfo));
    struct in_pktinfo source = {.ipi_spec_dst = {htonl(FIRST_LOOPBACK_SOURCE + vehicle)}};
    memcpy(CMSG_DATA(header), &source, sizeof source);
}

void ports_flush(ports *self)
{
    send_queue *queue = &self->queue;
    for (unsigned next = 0; next < queue->count;) {
        int sent = sendmmsg(queue->socket, queue->messages + next, queue->count - next, 0);
        if (sent <= 0) { /* the first one failed; the others may not */
            self->counts.datagrams_refused++;
            next++;
        }
        for (; sent > 0; sent--, next++) {
            self->counts.datagrams_sent++;
            self->counts.bytes_sent += ip_size(self, queue->contents[next].iov_len);
        }
    }
    queue->count = 0;
}

void ports_send(ports *self, uint32_t vehicle, bytes datagram)
{
    send_queue *queue = &self->queue;
    int socket = self->sockets.items[vehicle / self->vehicles_per_socket];
    if (queue->count == SEND_BATCH || queue->socket != socket)
        ports_flush(self);
    if (datagram.size > MAX_DATAGRAM) {
        self->counts.datagrams_refused++;
        return;
    }
    queue->socket = socket;
    unsigned at = queue->count++;
    queue->contents[at] =
        (struct iovec){memcpy(queue->data[at], datagram.data, datagram.size), datagram.size};
    queue->messages[at].msg_hdr = (struct msghdr){.msg_name = &self->server,
                                                  .msg_namelen = self->server_size,
                                                  .msg_iov = &queue->contents[at],
                                                  .msg_iovlen = 1};
    if (shares_sockets(self))
        set_source(&queue->messages[at].msg_hdr, &queue->controls[at], vehicle);
}

/* Past the last vehicle where it is for none of them. */
static uint32_t addressee(const ports *self, uint32_t socket_index, const struct msghdr *message)
{
    if (!shares_sockets(self))
        return socket_index;
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (!header)
        return self->vehicle_count;
    struct in_pktinfo destination;
    memcpy(&destination, CMSG_DATA(header), sizeof destination);
    return ntohl(destination.ipi_addr.s_addr) - FIRST_LOOPBACK_SOURCE;
}

/* True if there may be more. */
static bool read_socket(ports *self, uint32_t index, datagram_reader reader)
{
    uint8_t data[RECEIVE_BATCH][MAX_DATAGRAM];
    address_control controls[RECEIVE_BATCH];
    struct iovec contents[RECEIVE_BATCH];
    struct mmsghdr messages[RECEIVE_BATCH];
    for (int i = 0; i < RECEIVE_BATCH; i++) {
        contents[i] = (struct iovec){data[i], MAX_DATAGRAM};
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &contents[i],
                                              .msg_iovlen = 1,
                                              .msg_control = controls[i].data,
                                              .msg_controllen = sizeof controls[i].data};
    }
    int count = recvmmsg(self->sockets.items[index], messages, RECEIVE_BATCH, 0, NULL);
    for (int i = 0; i < count; i++)
        if (addressee(self, index, &messages[i].msg_hdr) < self->vehicle_count)
            reader.foresee(reader.context, addressee(self, index, &messages[i].msg_hdr));
    for (int i = 0; i < count; i++) {
        uint32_t vehicle = addressee(self, index, &messages[i].msg_hdr);
        if (vehicle >= self->vehicle_count)
            continue;
        self->counts.bytes_received += ip_size(self, messages[i].msg_len);
        reader.read(reader.context, vehicle, (bytes){data[i], messages[i].msg_len});
    }
    return count == RECEIVE_BATCH;
}

void ports_receive(ports *self, int64_t wait_us, datagram_reader reader)
{
    ports_flush(self);
    struct epoll_event ready[MAX_READY_SOCKETS];
    int wait_ms = (int)((MAX(wait_us, 0) + MILLISECOND_US - 1) / MILLISECOND_US);
    int count = epoll_wait(self->poller, ready, MAX_READY_SOCKETS, wait_ms);
    for (int i = 0; i < count; i++)
        for (int turn = 0;
             turn < MAX_BATCHES_IN_A_ROW && read_socket(self, ready[i].data.u32, reader); turn++)
            continue;
}

ports_counts ports_count(const ports *self)
{
    return self->counts;
}
