/* The whole of ingest, on its thread and a loopback socket. */
#include "server/ingest/ingest.h"

#include "common/base/file.h"
#include "tests/support/dtls_peer.h"
#include "tests/support/fake_fleet.h"
#include "tests/support/unit.h"

#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

/* A confirmable POST of record 1 in epoch "12345678", and the ends of two replies. */
#define POST                                                                                       \
    "\x40\x02\x01\x01\xFF\x0A\x02\x08\x01\x19"                                                     \
    "12345678"
#define MARK_OF_ONE                                                                                \
    "\x0A\x02\x08\x01\x11"                                                                         \
    "12345678"
#define HOLD_ALL "\x32\x02\x10\x01"

static error err;
static fake_fleet fleet;
static ingest_settings settings;
static ingest *server;
static dtls_peer *van;
static int van_socket;

static void start(const char *name, const char *host)
{
    assert_true(folder_create(scratch_path(name), &err));
    settings = (ingest_settings){.journal = journal_open(scratch_path(name), &err),
                                 .fleet = fake_fleet_hooks(&fleet)};
    snprintf(settings.listen.host, sizeof settings.listen.host, "%s", host);
    assert_non_null(server = ingest_start(&settings, &err));
}

static void stop(void)
{
    ingest_stop(server);
    journal_close(settings.journal);
    fleet = (fake_fleet){0};
}

static void await_datagram(void)
{
    uint8_t data[DATAGRAM_MAX_SIZE];
    ssize_t size = recv(van_socket, data, sizeof data, 0);
    assert_true(size > 0);
    dtls_peer_take(van, (bytes){data, (size_t)size});
}

static void send_and_await(bytes datagram)
{
    assert_int_equal(send(van_socket, datagram.data, datagram.size, 0), datagram.size);
    await_datagram();
}

/* The socket is connected, so it takes replies from `host` alone. */
static void connect_van(const char *host)
{
    char port[8];
    snprintf(port, sizeof port, "%u", ingest_address(server).port);
    struct addrinfo *found;
    assert_int_equal(getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found),
                     0);
    van_socket = socket(found->ai_family, SOCK_DGRAM, 0);
    setsockopt(van_socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){60}, sizeof(struct timeval));
    assert_int_equal(connect(van_socket, found->ai_addr, found->ai_addrlen), 0);
    freeaddrinfo(found);
    van = dtls_peer_new("v1:1", fake_key(1, 1), MBEDTLS_TLS_PSK_WITH_AES_128_CCM_8, true, 0);
    while (!dtls_peer_is_connected(van))
        send_and_await(buffer_bytes(&van->sent.items[van->sent.count - 1]));
}

static void leave(void)
{
    dtls_peer_free(van);
    close(van_socket);
}

static const char *post(void)
{
    send_and_await(dtls_peer_send(van, POST));
    return buffer_text(&van->received);
}

TEST(a_record_is_in_the_journal_when_its_reply_comes_and_known_after_a_restart)
{
    for (int run = 0; run < 2; run++) {
        start("restart", "127.0.0.1");
        connect_van("127.0.0.1");
        assert_contains(post(), MARK_OF_ONE);
        assert_int_equal(journal_end(settings.journal), 1);
        ingest_totals totals = ingest_count(server);
        assert_int_equal(totals.counters.records_duplicate, run);
        assert_true(totals.connections == 1 && totals.counters.datagrams_received == 4);
        link_status status;
        assert_true(ingest_link_status(server, 1, &status));
        assert_int_equal(status.bytes_received, van->sent.items[3].size + 28);
        assert_contains(status.address, "127.0.0.1:");
        assert_false(ingest_link_status(server, 2, &status));
        stop();
        await_datagram();
        assert_int_equal(van->status, MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY);
        leave();
    }
}

TEST(a_server_on_every_address_answers_from_the_one_that_was_called)
{
    const char *const everywhere[] = {"0.0.0.0", "::"};
    for (size_t i = 0; i < COUNT_OF(everywhere); i++) {
        start("everywhere", everywhere[i]);
        connect_van("127.0.0.2");
        assert_contains(post(), MARK_OF_ONE);
        leave();
        stop();
    }
}

TEST(once_a_refresh_returns_a_revoked_key_gets_nothing_in)
{
    start("revoked", "127.0.0.1");
    connect_van("127.0.0.1");
    assert_int_equal(ingest_count(server).connections, 1);
    fleet.retired_through[1] = 1;
    ingest_refresh(server, 1);
    post();
    assert_int_equal(van->status, MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY);
    while (ingest_count(server).counters.datagrams_stray == 0)
        clock_sleep_us(MILLISECOND_US);
    assert_int_equal(ingest_count(server).counters.uploads, 0);
    leave();
    stop();
}

TEST(a_full_disk_is_told_and_nothing_is_acknowledged)
{
    fleet.is_full = true;
    start("full", "127.0.0.1");
    connect_van("127.0.0.1");
    assert_string_equal(post() + 5, HOLD_ALL);
    assert_true(ingest_count(server).holding);
    assert_int_equal(journal_end(settings.journal), 0);
    leave();
    stop();
}

TEST(a_port_that_is_taken_is_a_clear_error)
{
    start("taken", "127.0.0.1");
    ingest_settings second = settings;
    second.listen = ingest_address(server);
    assert_null(ingest_start(&second, &err));
    assert_contains(err.text, "of 127.0.0.1: Address already in use");
    stop();
}

RUN_TESTS(
    cmocka_unit_test(a_record_is_in_the_journal_when_its_reply_comes_and_known_after_a_restart),
    cmocka_unit_test(a_server_on_every_address_answers_from_the_one_that_was_called),
    cmocka_unit_test(once_a_refresh_returns_a_revoked_key_gets_nothing_in),
    cmocka_unit_test(a_full_disk_is_told_and_nothing_is_acknowledged),
    cmocka_unit_test(a_port_that_is_taken_is_a_clear_error))
