#include "server/ingest/udp_port.h"

#include "common/base/memory.h"

#include <netdb.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SOCKET_BUFFER_SIZE = 16 << 20,
    KERNEL_BYTES_PER_DATAGRAM = 2304,
    CONTROL_SIZE = CMSG_SPACE(sizeof(struct in6_pktinfo)) + CMSG_SPACE(sizeof(uint32_t)),
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

typedef struct {
    socket_address address;
    struct iovec vector;
    alignas(struct cmsghdr) uint8_t control[CONTROL_SIZE];
    uint8_t data[DATAGRAM_MAX_SIZE + 1];
} slot;

typedef struct {
    struct mmsghdr headers[UDP_BATCH];
    slot slots[UDP_BATCH];
} batch;

struct udp_port {
    int socket, family;
    batch in, out;
    unsigned queued;
    uint32_t kernel_drops; /* as last reported; it wraps */
    udp_totals totals;
};

static struct in6_addr mapped(struct in_addr ip)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xFFFF), ip.s_addr}};
}

static peer_address to_peer(const socket_address *address)
{
    if (address->any.sa_family == AF_INET)
        return (peer_address){mapped(address->v4.sin_addr), 0, ntohs(address->v4.sin_port)};
    return (peer_address){address->v6.sin6_addr, address->v6.sin6_scope_id,
                          ntohs(address->v6.sin6_port)};
}

static socket_address from_peer(const peer_address *peer, int family)
{
    uint16_t port = htons((uint16_t)peer->port);
    if (family == AF_INET)
        return (socket_address){.v4 = {AF_INET, port, {peer->ip.s6_addr32[3]}}};
    return (socket_address){.v6 = {AF_INET6, port, 0, peer->ip, peer->scope}};
}

static bool set_option(int socket, int level, int name, int value)
{
    return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

static void set_options(int socket, int family)
{
    /* Only a privileged process may pass net.core.rmem_max. */
    if (!set_option(socket, SOL_SOCKET, SO_RCVBUFFORCE, SOCKET_BUFFER_SIZE))
        set_option(socket, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER_SIZE);
    if (!set_option(socket, SOL_SOCKET, SO_SNDBUFFORCE, SOCKET_BUFFER_SIZE))
        set_option(socket, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER_SIZE);
    set_option(socket, SOL_SOCKET, SO_RXQ_OVFL, true);
    if (family == AF_INET6) {
        set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, false);
        set_option(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, true);
    } else {
        set_option(socket, IPPROTO_IP, IP_PKTINFO, true);
    }
}

static int bind_socket(const char *host, uint16_t port, int *family, error *err)
{
    char service[8];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *found, hints = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_DGRAM};
    int status = getaddrinfo(host, service, &hints, &found), bound = -1;
    if (status != 0) {
        error_format(err, "cannot listen on %s: %s", host, gai_strerror(status));
        return -1;
    }
    for (const struct addrinfo *item = found; item && bound < 0; item = item->ai_next) {
        *family = item->ai_family;
        int attempt = socket(*family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (attempt >= 0)
            set_options(attempt, *family);
        if (attempt >= 0 && bind(attempt, item->ai_addr, item->ai_addrlen) == 0) {
            bound = attempt;
        } else {
            error_format_errno(err, "cannot listen on UDP port %u of %s", port, host);
            if (attempt >= 0)
                close(attempt);
        }
    }
    freeaddrinfo(found);
    return bound;
}

static bool host_has_ipv6(void)
{
    int probe = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return probe >= 0 && close(probe) == 0;
}

static void prepare(batch *self, size_t index, size_t size, size_t control_size)
{
    slot *item = &self->slots[index];
    item->vector = (struct iovec){item->data, size};
    self->headers[index].msg_hdr = (struct msghdr){
        .msg_name = &item->address,
        .msg_namelen = sizeof item->address,
        .msg_iov = &item->vector,
        .msg_iovlen = 1,
        .msg_control = item->control,
        .msg_controllen = control_size,
    };
}

udp_port *udp_port_open(const endpoint *listen, error *err)
{
    bool only_ipv4 = strcmp(listen->host, "::") == 0 && !host_has_ipv6();
    int family,
        bound = bind_socket(only_ipv4 ? "0.0.0.0" : listen->host, listen->port, &family, err);
    if (bound < 0)
        return NULL;
    udp_port *self = memory_new(1, sizeof *self);
    self->socket = bound;
    self->family = family;
    for (size_t i = 0; i < UDP_BATCH; i++)
        prepare(&self->in, i, DATAGRAM_MAX_SIZE + 1, CONTROL_SIZE);
    return self;
}

void udp_port_close(udp_port *self)
{
    if (self)
        close(self->socket);
    free(self);
}

int udp_port_descriptor(const udp_port *self)
{
    return self->socket;
}

endpoint udp_port_address(const udp_port *self)
{
    socket_address address = {0};
    getsockname(self->socket, &address.any, &(socklen_t){sizeof address});
    peer_address bound = to_peer(&address);
    endpoint result = {.port = (uint16_t)bound.port};
    address_format_host(&bound, result.host);
    return result;
}

size_t udp_port_capacity(const udp_port *self)
{
    int size = 0;
    getsockopt(self->socket, SOL_SOCKET, SO_RCVBUF, &size, &(socklen_t){sizeof size});
    return (size_t)size / KERNEL_BYTES_PER_DATAGRAM;
}

udp_totals udp_port_totals(const udp_port *self)
{
    return self->totals;
}

static void read_control(udp_port *self, struct msghdr *header, datagram_path *path)
{
    for (struct cmsghdr *item = CMSG_FIRSTHDR(header); item; item = CMSG_NXTHDR(header, item)) {
        const void *data = CMSG_DATA(item);
        if (item->cmsg_level == IPPROTO_IPV6 && item->cmsg_type == IPV6_PKTINFO) {
            path->local = ((const struct in6_pktinfo *)data)->ipi6_addr;
        } else if (item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_PKTINFO) {
            path->local = mapped(((const struct in_pktinfo *)data)->ipi_addr);
        } else if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SO_RXQ_OVFL) {
            uint32_t drops = *(const uint32_t *)data;
            self->totals.overflowed += drops - self->kernel_drops;
            self->kernel_drops = drops;
        }
    }
}

size_t udp_port_receive(udp_port *self, received_datagram datagrams[UDP_BATCH])
{
    int result = recvmmsg(self->socket, self->in.headers, UDP_BATCH, 0, NULL);
    size_t count = (size_t)MAX(result, 0);
    for (size_t i = 0; i < count; i++) {
        const slot *item = &self->in.slots[i];
        struct mmsghdr *header = &self->in.headers[i];
        datagrams[i] =
            (received_datagram){{to_peer(&item->address)}, {item->data, header->msg_len}};
        read_control(self, &header->msg_hdr, &datagrams[i].path);
        prepare(&self->in, i, DATAGRAM_MAX_SIZE + 1, CONTROL_SIZE);
        self->totals.bytes_received += header->msg_len + address_overhead(&datagrams[i].path.peer);
    }
    self->totals.received += count;
    return count;
}

static void set_control(struct msghdr *header, int level, int type, const void *data, size_t size)
{
    struct cmsghdr *item = header->msg_control;
    *item = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(item), data, size);
    header->msg_controllen = CMSG_SPACE(size);
}

static void set_source(struct msghdr *header, int family, struct in6_addr local)
{
    struct in6_pktinfo v6 = {.ipi6_addr = local};
    struct in_pktinfo v4 = {.ipi_spec_dst = {local.s6_addr32[3]}};
    if (family == AF_INET6)
        set_control(header, IPPROTO_IPV6, IPV6_PKTINFO, &v6, sizeof v6);
    else
        set_control(header, IPPROTO_IP, IP_PKTINFO, &v4, sizeof v4);
}

static void queue(void *context, const datagram_path *path, bytes datagram)
{
    udp_port *self = context;
    slot *item = &self->out.slots[self->queued];
    prepare(&self->out, self->queued, MIN(datagram.size, sizeof item->data), 0);
    memcpy(item->data, datagram.data, item->vector.iov_len);
    item->address = from_peer(&path->peer, self->family);
    if (!IN6_IS_ADDR_UNSPECIFIED(&path->local))
        set_source(&self->out.headers[self->queued].msg_hdr, self->family, path->local);
    if (++self->queued == UDP_BATCH)
        udp_port_flush(self);
}

datagram_sink udp_port_sink(udp_port *self)
{
    return (datagram_sink){queue, self};
}

void udp_port_flush(udp_port *self)
{
    for (unsigned next = 0; next < self->queued;) {
        int count = sendmmsg(self->socket, self->out.headers + next, self->queued - next, 0);
        if (count <= 0) { /* the first one failed; the others may not */
            self->totals.unsent++;
            next++;
        }
        for (; count > 0; count--, next++) {
            peer_address peer = to_peer(&self->out.slots[next].address);
            self->totals.bytes_sent += self->out.headers[next].msg_len + address_overhead(&peer);
            self->totals.sent++;
        }
    }
    self->queued = 0;
}
