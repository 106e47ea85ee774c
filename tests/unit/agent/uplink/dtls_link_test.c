#include "agent/uplink/dtls_link.h"

#include "server/ingest/dtls_server.h"
#include "tests/support/fake_fleet.h"
#include "tests/support/unit.h"

#include <poll.h>
#include <unistd.h>

/* The server's end, on a port of the loopback interface. */
static struct {
    int socket;
    struct sockaddr_in own, peer;
    dtls_server *server;
    dtls_connection *connection;
    char last_byte; /* of the latest message */
} far;

static void *opened(void *context, dtls_connection *connection, uint32_t vehicle,
                    uint32_t generation, const peer_address *peer)
{
    (void)context, (void)vehicle, (void)generation, (void)peer;
    return far.connection = connection;
}

static void received(void *context, void *owner, const dtls_message *message)
{
    (void)context, (void)owner;
    far.last_byte = (char)message->data.data[message->data.size - 1];
}

static void send_down(void *context, const datagram_path *path, bytes datagram)
{
    (void)context, (void)path;
    sendto(far.socket, datagram.data, datagram.size, 0, (void *)&far.peer, sizeof far.peer);
}

static void open_port(void)
{
    far.own.sin_family = AF_INET;
    far.own.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    far.socket = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(bind(far.socket, (void *)&far.own, sizeof far.own), 0);
    getsockname(far.socket, (void *)&far.own, &(socklen_t){sizeof far.own});
}

static void serve(void)
{
    uint8_t data[DATAGRAM_MAX_SIZE];
    while (poll(&(struct pollfd){far.socket, POLLIN}, 1, 50) > 0) {
        ssize_t size = recvfrom(far.socket, data, sizeof data, 0, (void *)&far.peer,
                                &(socklen_t){sizeof far.peer});
        dtls_server_receive(far.server, &(datagram_path){0}, (bytes){data, (size_t)size}, 0);
    }
}

static void take_reply(void *context, uint8_t token, const Wire__Reply *reply)
{
    (void)reply;
    buffer_printf(context, "%u: a reply", token);
}

static void take_refusal(void *context, uint8_t token, unsigned code, bytes why)
{
    buffer_printf(context, "%u: %u %.*s", token, code, (int)why.size, why.data);
}

static dtls_link *connect_link(buffer *heard)
{
    static fake_fleet keys;
    static fleet_hooks fleet;
    static ingest_counters counters;
    fleet = fake_fleet_hooks(&keys);
    far.server = dtls_server_new(&fleet, (dtls_hooks){opened, received}, (datagram_sink){send_down},
                                 &counters);
    open_port();
    server_address address = {.size = sizeof far.own};
    memcpy(&address.address, &far.own, sizeof far.own);
    link_key known = fake_key(1, 1);
    vehicle_key key = {1, known.size};
    memcpy(key.secret, known.secret, known.size);
    dtls_link *link = dtls_link_new((reply_sink){take_reply, heard, take_refusal});
    dtls_link_open(link, &address, "v1", &key, false);
    for (int i = 0; i < 100 && dtls_link_news(link).phase != LINK_UP; i++) {
        serve();
        dtls_link_wait(link, 0, -1);
    }
    assert_int_equal(dtls_link_news(link).phase, LINK_UP);
    return link;
}

static void post(dtls_link *link, const char *text)
{
    dtls_link_post(link, &(exchange_post){.payload = bytes_of_text(text)});
}

static void disconnect_link(dtls_link *link)
{
    dtls_link_free(link);
    dtls_server_close(far.server, far.connection, false);
    dtls_server_free(far.server);
    close(far.socket);
}

TEST(a_post_that_the_kernel_refuses_does_not_take_the_place_of_the_next)
{
    dtls_link *link = connect_link(NULL);
    close(far.socket);
    post(link, "1"); /* draws an ICMP error, */
    post(link, "2"); /* which fails this send */
    open_port();
    post(link, "3");
    serve();
    assert_int_equal(far.last_byte, '3');
    disconnect_link(link);
}

TEST(an_error_is_handed_on_with_its_token_code_and_text)
{
    buffer heard = {0};
    dtls_link *link = connect_link(&heard);
    dtls_server_send(far.server, far.connection, bytes_of_text("\x51\x80id\x09\xFFno Upload"));
    dtls_link_wait(link, 10 * SECOND_US, -1);
    assert_string_equal(buffer_text(&heard), "9: 400 no Upload");
    buffer_free(&heard);
    disconnect_link(link);
}

RUN_TESTS(cmocka_unit_test(a_post_that_the_kernel_refuses_does_not_take_the_place_of_the_next),
          cmocka_unit_test(an_error_is_handed_on_with_its_token_code_and_text))
