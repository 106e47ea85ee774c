#include "server/ingest/dtls_server.h"

#include "common/base/random.h"
#include "common/record/nudge.h"
#include "tests/support/dtls_peer.h"
#include "tests/support/fake_fleet.h"
#include "tests/support/unit.h"

#define CHACHA MBEDTLS_TLS_PSK_WITH_CHACHA20_POLY1305_SHA256
#define CCM_8 MBEDTLS_TLS_PSK_WITH_AES_128_CCM_8

typedef struct {
    dtls_connection *connection; /* NULL once closed */
    uint32_t vehicle;
    char heard[16];
} owner;

static struct {
    fake_fleet fleet;
    fleet_hooks hooks;
    ingest_counters counters;
    dtls_server *server;
    ARRAY(dtls_peer *) peers;
    owner owners[256];
    size_t opened, sent_size;
    uint32_t sent_to_port;
    unsigned replies_to_lose; /* a bit for each of the next ones */
    bool refuses;
} net;

static void *opened(void *context, dtls_connection *connection, uint32_t vehicle,
                    uint32_t generation, const peer_address *peer)
{
    (void)context, (void)generation, (void)peer;
    net.owners[net.opened] = (owner){connection, vehicle};
    return net.refuses ? NULL : &net.owners[net.opened++];
}

static void received(void *context, void *to, const dtls_message *message)
{
    (void)context;
    strncat(((owner *)to)->heard, (const char *)message->data.data, message->data.size);
}

static void closed(void *context, void *to)
{
    (void)context;
    ((owner *)to)->connection = NULL;
}

/* To the newest peer at that port. */
static void send_down(void *context, const datagram_path *path, bytes datagram)
{
    (void)context;
    net.sent_to_port = path->peer.port;
    net.sent_size = datagram.size;
    bool is_gone = net.replies_to_lose & 1;
    net.replies_to_lose >>= 1;
    for (size_t i = net.peers.count; !is_gone && i-- > 0;) {
        is_gone = net.peers.items[i]->path.peer.port == path->peer.port;
        if (is_gone)
            dtls_peer_take(net.peers.items[i], datagram);
    }
}

static int rig_start(void **state)
{
    (void)state;
    memset(&net, 0, sizeof net);
    net.hooks = fake_fleet_hooks(&net.fleet);
    net.server = dtls_server_new(&net.hooks, (dtls_hooks){opened, received, closed},
                                 (datagram_sink){send_down}, &net.counters);
    return 0;
}

static int rig_stop(void **state)
{
    (void)state;
    dtls_server_free(net.server);
    for (size_t i = 0; i < net.peers.count; i++)
        dtls_peer_free(net.peers.items[i]);
    free(net.peers.items);
    return 0;
}

static dtls_peer *add_peer(const char *identity, uint32_t key_of, int suite, bool with_id,
                           uint32_t port)
{
    array_push(&net.peers, dtls_peer_new(identity, fake_key(key_of, 1), suite, with_id, port));
    return net.peers.items[net.peers.count - 1];
}

static void send_up(const dtls_peer *from, bytes datagram)
{
    dtls_server_receive(net.server, &from->path, datagram, SECOND_US);
}

static bool carry_one(dtls_peer *from)
{
    if (from->carried == from->sent.count)
        return false;
    send_up(from, buffer_bytes(&from->sent.items[from->carried++]));
    return true;
}

static dtls_peer *carry_all(dtls_peer *from)
{
    while (carry_one(from))
        continue;
    return from;
}

static dtls_peer *connect_van(bool with_id, uint32_t port)
{
    dtls_peer *van = carry_all(add_peer("v1:1", 1, CHACHA, with_id, port));
    assert_true(dtls_peer_is_connected(van));
    return van;
}

static void answer(size_t index, const char *text)
{
    dtls_server_send(net.server, net.owners[index].connection, bytes_of_text(text));
}

TEST(each_suite_carries_messages_both_ways_and_no_other_is_taken)
{
    const int suites[] = {CHACHA, CCM_8, MBEDTLS_TLS_ECDHE_PSK_WITH_CHACHA20_POLY1305_SHA256};
    for (uint32_t i = 0; i < 2 * COUNT_OF(suites); i++) {
        dtls_peer *van = carry_all(add_peer("v2:1", 2, suites[i / 2], i % 2, 1000 + i));
        send_up(van, dtls_peer_send(van, "up"));
        answer(i, "down");
        assert_int_equal(net.owners[i].vehicle, 2);
        assert_string_equal(net.owners[i].heard, "up");
        assert_string_equal(buffer_text(&van->received), "down");
    }
    carry_all(add_peer("v2:1", 2, MBEDTLS_TLS_PSK_WITH_AES_128_CBC_SHA, true, 2000));
    assert_int_equal(net.counters.handshakes, 6);
    assert_int_equal(net.counters.handshakes_refused, 1);
}

TEST(hellos_that_are_put_off_are_counted_and_data_goes_on)
{
    dtls_peer *van = connect_van(true, 1000);
    dtls_server_put_off_hellos(net.server, true);
    assert_false(dtls_peer_is_connected(carry_all(add_peer("v2:1", 2, CHACHA, true, 1001))));
    assert_int_equal(net.counters.hellos_put_off, 1);
    send_up(van, dtls_peer_send(van, "up"));
    assert_string_equal(net.owners[0].heard, "up");
    dtls_server_put_off_hellos(net.server, false);
    assert_true(dtls_peer_is_connected(carry_all(add_peer("v2:1", 2, CHACHA, true, 1002))));
}

TEST(a_wrong_key_or_identity_opens_nothing)
{
    net.fleet.retired_through[3] = 1;
    const char *const identities[] = {"v2:1", "v3:1", "v3:2", "nobody:1",
                                      "v3",   "v3:0", "v3:x", ":"};
    for (uint32_t i = 0; i < COUNT_OF(identities); i++) {
        dtls_peer *stranger = carry_all(add_peer(identities[i], 3, CHACHA, true, 1000 + i));
        assert_false(dtls_peer_is_connected(stranger));
    }
    net.refuses = true; /* as for a key that is revoked in mid-handshake */
    dtls_peer *late = connect_van(true, 2000);
    assert_int_equal(late->status, MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY);
    assert_int_equal(net.counters.handshakes_refused, COUNT_OF(identities) + 1);
    assert_int_equal(net.opened + dtls_server_pending(net.server), 0);
}

TEST(a_key_that_cannot_be_looked_up_is_not_refused)
{
    dtls_peer *van = carry_all(add_peer(UNDECIDED_NAME ":1", 3, CHACHA, true, 1000));
    assert_int_equal(van->status, MBEDTLS_ERR_SSL_WANT_READ);
    assert_int_equal(net.counters.handshakes_refused, 0);
    assert_true(dtls_peer_is_connected(connect_van(true, 2000)));
}

TEST(nothing_is_kept_or_amplified_before_the_cookie_comes_back)
{
    dtls_peer *van = add_peer("v1:1", 1, CHACHA, true, 1000);
    carry_one(van);
    assert_in_range(net.sent_size, 1, van->sent.items[0].size);
    van->path.peer.ip.s6_addr[15]++; /* the cookie is for another address */
    carry_one(van);
    assert_int_equal(dtls_server_pending(net.server), 0);
}

TEST(unfinished_handshakes_are_bounded_and_time_out)
{
    dtls_peer *van = add_peer("v1:1", 1, CHACHA, true, 1);
    carry_one(van);
    for (van->path.peer.port = 2; van->path.peer.port < MAX_PENDING_HANDSHAKES + 12;) {
        net.replies_to_lose = UINT32_MAX;
        send_up(van, buffer_bytes(&van->sent.items[1]));
        van->path.peer.port++;
    }
    assert_int_equal(dtls_server_pending(net.server), MAX_PENDING_HANDSHAKES);
    assert_int_equal(net.counters.handshakes_abandoned, 10);
    net.replies_to_lose = 0;
    connect_van(true, 60000);
    dtls_server_expire(net.server, HANDSHAKE_TIMEOUT_US);
    assert_int_not_equal(dtls_server_pending(net.server), 0);
    dtls_server_expire(net.server, SECOND_US + HANDSHAKE_TIMEOUT_US);
    assert_int_equal(dtls_server_pending(net.server), 0);
}

TEST(a_handshake_survives_any_lost_replies_and_a_new_port_for_each_flight)
{
    for (unsigned losses = 0; losses < 32; losses++) {
        net.replies_to_lose = losses / 2;
        dtls_peer *van = add_peer("v1:1", 1, CHACHA, true, 1000 + 100 * losses);
        for (int flights = 0; !dtls_peer_is_connected(van); flights++) {
            assert_in_range(flights, 0, 12);
            van->path.peer.port += losses % 2;
            if (!carry_one(van))
                dtls_peer_time_out(van);
        }
        assert_int_equal(net.counters.handshakes, losses + 1);
    }
}

TEST(vehicles_that_inherit_each_others_ports_keep_their_connections)
{
    enum { VANS = 200 };
    for (uint32_t i = 0; i < VANS; i++)
        connect_van(true, 1000 + i);
    for (uint32_t i = 0; i < VANS; i++)
        net.peers.items[i]->path.peer.port = 1000 + (i + 1) % VANS;
    for (uint32_t i = 0; i < VANS; i++) {
        send_up(net.peers.items[i], dtls_peer_send(net.peers.items[i], "up"));
        answer(i, "down");
        assert_string_equal(net.owners[i].heard, "up");
        assert_string_equal(buffer_text(&net.peers.items[i]->received), "down");
    }
    assert_int_equal(net.counters.address_changes, VANS);
}

TEST(only_a_newer_authentic_record_moves_the_address)
{
    dtls_peer *van = connect_van(true, 1000);
    bytes older = dtls_peer_send(van, "a"), newer = dtls_peer_send(van, "b");
    send_up(van, newer);
    van->path.peer.port = 6666;
    send_up(van, newer);
    send_up(van, older);
    dtls_peer_send(van, "c");
    buffer *damaged = &van->sent.items[van->sent.count - 1];
    damaged->data[damaged->size - 1]++;
    send_up(van, buffer_bytes(damaged));
    answer(0, "down");
    assert_int_equal(net.sent_to_port, 1000);
    assert_string_equal(net.owners[0].heard, "ba");
    assert_int_equal(net.counters.datagrams_rejected, 2);
}

TEST(a_new_handshake_from_a_known_address_ends_nothing_until_it_is_complete)
{
    dtls_peer *van = connect_van(false, 1000);
    carry_all(add_peer("v1:1", 5, CHACHA, false, 1000)); /* with a wrong key */
    dtls_peer *heir = add_peer("v2:1", 2, CHACHA, false, 1000);
    carry_one(heir);
    carry_one(heir);
    send_up(van, dtls_peer_send(van, "still"));
    assert_string_equal(net.owners[0].heard, "still");
    carry_all(heir);
    assert_null(net.owners[0].connection);
    send_up(van, dtls_peer_send(van, "gone"));
    assert_string_equal(net.owners[1].heard, "");
}

TEST(a_farewell_closes_the_connection)
{
    dtls_peer *van = connect_van(true, 1000);
    bytes overtaken = dtls_peer_send(van, "late");
    mbedtls_ssl_close_notify(&van->ssl);
    carry_all(van);
    assert_null(net.owners[0].connection);
    send_up(van, overtaken);
    assert_int_equal(net.counters.datagrams_stray, 1);
}

TEST(only_a_clusters_gateway_answers_a_stray_datagram_and_with_fewer_bytes)
{
    dtls_peer *van = connect_van(true, 1000);
    bytes stray = dtls_peer_send(van, "x");
    dtls_server_close(net.server, net.owners[0].connection, false);
    net.sent_size = 0;
    send_up(van, stray);
    assert_int_equal(net.sent_size, 0);
    net.hooks.has_other_gateways = true;
    send_up(van, stray);
    assert_in_range(net.sent_size, 1, stray.size - 1);
    net.sent_size = 0;
    send_up(van, bytes_of_text(NUDGE));
    assert_int_equal(net.sent_size, 0);
}

TEST(damaged_datagrams_are_counted_and_disturb_no_connection)
{
    enum { ROUNDS = 3000 };
    prng random = {1};
    for (int with_id = 0; with_id <= 1; with_id++) {
        dtls_peer *van = connect_van(with_id, 1000);
        dtls_peer_send(van, "once");
        net.counters = (ingest_counters){0};
        for (int i = 0; i < 2 * ROUNDS; i++) {
            /* First the message alone, and then the handshake's flights too. */
            size_t index = i < ROUNDS ? van->sent.count - 1 : prng_next(&random) % van->sent.count;
            const buffer *sound = &van->sent.items[index];
            size_t size = i % 4 ? sound->size : 1 + prng_next(&random) % sound->size;
            uint8_t *damaged = memory_copy(sound->data, size);
            damaged[prng_next(&random) % size] ^= (uint8_t)prng_between(&random, 1, 255);
            net.replies_to_lose = UINT32_MAX;
            send_up(van, (bytes){damaged, size});
            free(damaged);
            const ingest_counters *count = &net.counters;
            if (i < ROUNDS)
                assert_int_equal(count->datagrams_junk + count->datagrams_stray +
                                     count->datagrams_rejected,
                                 i + 1);
        }
        net.replies_to_lose = 0;
        send_up(van, dtls_peer_send(van, "sound"));
        assert_string_equal(net.owners[with_id].heard, "sound");
    }
}

RUN_TESTS(
    cmocka_unit_test_setup_teardown(each_suite_carries_messages_both_ways_and_no_other_is_taken,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(hellos_that_are_put_off_are_counted_and_data_goes_on, rig_start,
                                    rig_stop),
    cmocka_unit_test_setup_teardown(a_wrong_key_or_identity_opens_nothing, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(a_key_that_cannot_be_looked_up_is_not_refused, rig_start,
                                    rig_stop),
    cmocka_unit_test_setup_teardown(nothing_is_kept_or_amplified_before_the_cookie_comes_back,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(unfinished_handshakes_are_bounded_and_time_out, rig_start,
                                    rig_stop),
    cmocka_unit_test_setup_teardown(
        a_handshake_survives_any_lost_replies_and_a_new_port_for_each_flight, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(vehicles_that_inherit_each_others_ports_keep_their_connections,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(only_a_newer_authentic_record_moves_the_address, rig_start,
                                    rig_stop),
    cmocka_unit_test_setup_teardown(
        a_new_handshake_from_a_known_address_ends_nothing_until_it_is_complete, rig_start,
        rig_stop),
    cmocka_unit_test_setup_teardown(a_farewell_closes_the_connection, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(
        only_a_clusters_gateway_answers_a_stray_datagram_and_with_fewer_bytes, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(damaged_datagrams_are_counted_and_disturb_no_connection,
                                    rig_start, rig_stop))
