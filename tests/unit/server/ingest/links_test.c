#include "common/record/message.h"
#include "tests/support/responder_rig.h"
#include "tests/support/unit.h"

static links *all_links(void)
{
    return responder_links(rig.responder);
}

static link_status status_of(uint32_t vehicle)
{
    link_status status;
    assert_true(links_status(all_links(), vehicle, &status));
    return status;
}

static const Wire__Reply *report(session *from, Wire__Running *running)
{
    Wire__Upload upload = WIRE__UPLOAD__INIT;
    upload.running = running;
    rig_post(from, &upload);
    return rig_reply();
}

TEST(a_config_is_offered_until_it_runs_or_is_refused)
{
    session *van = rig_connect(1, RIG_EPOCH);
    rig.fleet.orders = (link_orders){.has_config = true, .config = hash_bytes(bytes_of_text("a"))};
    ProtobufCBinaryData wanted = to_binary(hash_view(&rig.fleet.orders.config));
    links_refresh(all_links(), 1);
    rig_post_record(van, 0, 1, 0); /* news needs no ask */
    assert_memory_equal(rig_reply()->config.data, wanted.data, HASH_SIZE);
    rig_post_record(van, 0, 2, 1);
    assert_int_equal(rig_reply()->config.len, HASH_SIZE);

    Wire__Running running = WIRE__RUNNING__INIT;
    running.refused_config = wanted;
    running.refusal = (char *)"line 3:\n\x1b[2Jbad";
    assert_int_equal(report(van, &running)->config.len, 0);
    assert_string_equal(rig.fleet.running.refusal, "line 3:??[2Jbad");

    wire__running__init(&running);
    running.config = wanted;
    assert_int_equal(report(van, &running)->config.len, 0);
    assert_true(status_of(1).running.has_config);
}

TEST(an_overtaken_running_changes_nothing)
{
    rig.fleet.orders =
        (link_orders){.capture_id = 4, .capture_duration_s = 60, .capture_ids = "7E8"};
    session *van = rig_connect(1, RIG_EPOCH);
    Wire__Running running = WIRE__RUNNING__INIT;
    running.capture_order = 3;
    const Wire__CaptureOrder *order = report(van, &running)->capture;
    assert_true(order->id == 4 && order->duration_s == 60);
    assert_string_equal(order->ids, "7E8");
    running.capture_order = 4;
    assert_null(report(van, &running)->capture);
    rig.sequence -= 2;
    running.capture_order = 3;
    assert_null(report(van, &running)->capture);
    assert_int_equal(rig.fleet.running.capture_id, 4);
}

TEST(a_new_key_is_sent_until_it_is_used_and_then_the_old_one_ends)
{
    rig.fleet.orders.next_key = fake_key(1, 2);
    Wire__Running running = WIRE__RUNNING__INIT;
    const Wire__Key *key = report(rig_connect(1, RIG_EPOCH), &running)->next_key;
    assert_true(key->generation == 2 && key->secret.len == KEY_MIN_SIZE &&
                key->secret.data[0] == 3);
    assert_null(report(rig_session(1, 2), &running)->next_key);
    assert_int_equal(rig.counters.connections_revoked, 1);
    assert_int_equal(status_of(1).generation, 2);
    assert_null(rig_session(1, 1));
}

TEST(a_refresh_ends_only_the_sessions_of_withdrawn_keys)
{
    rig_connect(1, RIG_EPOCH);
    rig_connect(2, RIG_EPOCH);
    rig.fleet.retired_through[2] = 1;
    links_refresh(all_links(), 7);
    links_refresh(all_links(), 1);
    assert_int_equal(rig.hang_ups, 0);
    links_refresh(all_links(), 2);
    assert_int_equal(rig.farewells, 1);
    assert_true(status_of(1).connected);
    assert_false(status_of(2).connected);
}

TEST(two_units_with_one_key_are_reported_once_and_both_heard)
{
    session *first = rig_connect(1, 11), *second = rig_connect(1, 22);
    rig.now.steady_us += STRAGGLER_US;
    for (uint64_t number = 1; number <= 3; number++) {
        rig_post_record(first, 0, number, 0);
        rig_post_record(second, 0, number, 0);
    }
    rig_commit(true);
    assert_int_equal(rig.journaled.count, 6);
    assert_int_equal(rig.counters.shared_keys, 1);
    assert_int_equal(status_of(1).shared_key_us, rig.now.utc_us);
}

TEST(a_restart_a_reconnection_and_a_stock_client_are_no_second_unit)
{
    session *before_restart = rig_connect(1, 11);
    rig_connect(1, 22);
    rig_post_record(before_restart, 0, 1, 0); /* still on its way */
    rig_commit(true);
    session *reconnected = rig_connect(1, 22);
    assert_int_equal(rig.counters.connections_replaced, 1);
    rig_session(1, 1);
    rig.now.steady_us += MINUTE_US;
    rig_post_record(reconnected, 0, 1, 0);
    rig_commit(true);
    assert_int_equal(status_of(1).shared_key_us, 0);
}

TEST(sessions_are_bounded_and_silent_ones_end_without_a_word)
{
    for (uint64_t epoch = 1; epoch <= 10; epoch++)
        rig_connect(1, epoch);
    assert_int_equal(links_session_count(all_links()), MAX_SESSIONS);
    links_sweep(all_links(), 10, rig.now.steady_us + SUPERSEDED_AFTER_US);
    assert_int_equal(links_session_count(all_links()), 1);
    links_sweep(all_links(), 10, rig.now.steady_us + DAY_US);
    assert_true(status_of(1).connected);
    links_sweep(all_links(), 10, rig.now.steady_us + EXPIRED_AFTER_US);
    assert_false(status_of(1).connected);
    assert_int_equal(rig.counters.connections_expired, 1);
    assert_int_equal(rig.farewells, 0);
}

RUN_TESTS(
    cmocka_unit_test_setup_teardown(a_config_is_offered_until_it_runs_or_is_refused, rig_start,
                                    rig_stop),
    cmocka_unit_test_setup_teardown(an_overtaken_running_changes_nothing, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(a_new_key_is_sent_until_it_is_used_and_then_the_old_one_ends,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(a_refresh_ends_only_the_sessions_of_withdrawn_keys, rig_start,
                                    rig_stop),
    cmocka_unit_test_setup_teardown(two_units_with_one_key_are_reported_once_and_both_heard,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(a_restart_a_reconnection_and_a_stock_client_are_no_second_unit,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(sessions_are_bounded_and_silent_ones_end_without_a_word,
                                    rig_start, rig_stop))
