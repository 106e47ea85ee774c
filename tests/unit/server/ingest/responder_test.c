#include "common/base/random.h"
#include "common/record/message.h"
#include "tests/support/responder_rig.h"
#include "tests/support/unit.h"

#define LITERAL(text) ((bytes){(const uint8_t *)(text), sizeof(text) - 1})

enum { LIVE = WIRE__LANE__LIVE, BACKLOG = WIRE__LANE__BACKLOG, ASK_LIVE = 1 << LIVE };

static void post_encoded(session *from, bytes record, uint64_t epoch)
{
    Wire__Upload upload = WIRE__UPLOAD__INIT;
    upload.records = (ProtobufCBinaryData[]){to_binary(record)};
    upload.n_records = 1;
    upload.ask = ASK_LIVE;
    upload.epoch = epoch;
    rig_post(from, &upload);
}

static void assert_sent(bytes expected)
{
    rig_commit(true);
    assert_int_equal(rig.sent.count, 1);
    assert_int_equal(rig.sent.items[0].size, expected.size);
    assert_memory_equal(rig.sent.items[0].data, expected.data, expected.size);
}

static void assert_refused(uint8_t code, const char *complaint)
{
    rig_commit(true);
    assert_int_equal(rig.sent.count, 1);
    assert_int_equal(rig.sent.items[0].data[1], code);
    assert_contains(buffer_text(&rig.sent.items[0]) + 4, complaint);
}

TEST(records_in_order_get_no_reply_until_they_ask_and_then_a_short_one)
{
    session *van = rig_connect(3, RIG_EPOCH);
    rig_post_record(van, LIVE, 1, 0);
    assert_null(rig_reply());
    rig_post_record(van, LIVE, 2, ASK_LIVE);
    assert_sent(LITERAL("\x50\x44\x00\x01\xFF\x0A\x02\x08\x02"));
    assert_int_equal(rig.journaled.count, 2);
    assert_int_equal(rig.journaled.items[1].vehicle, 3);
    assert_int_equal(rig.journaled.items[1].epoch, RIG_EPOCH);
    assert_int_equal(rig.journaled.items[1].received_us, rig.now.utc_us);
}

TEST(a_hello_gets_the_common_protocol_the_time_and_the_catalogs_that_are_lacked)
{
    content_hash lacked = hash_bytes(LITERAL("new"));
    rig.fleet.catalog = hash_bytes(LITERAL("old"));
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.protocol = 7;
    hello.capabilities = UINT64_MAX;
    hello.epoch = RIG_EPOCH;
    Wire__Running running = WIRE__RUNNING__INIT;
    running.catalogs = (ProtobufCBinaryData[]){to_binary(hash_view(&rig.fleet.catalog)),
                                               to_binary(hash_view(&lacked))};
    running.n_catalogs = 2;
    Wire__Upload upload = WIRE__UPLOAD__INIT;
    upload.hello = &hello;
    upload.running = &running;
    session *van = rig_session(1, 1);
    rig_post(van, &upload);
    const Wire__Reply *reply = rig_reply();
    assert_int_equal(reply->welcome->protocol, PROTOCOL_VERSION);
    assert_int_equal(reply->welcome->capabilities, 0);
    assert_int_equal(reply->time_us, rig.now.utc_us);
    assert_int_equal(reply->n_lacked_catalogs, 1);
    assert_memory_equal(reply->lacked_catalogs[0].data, lacked.data, HASH_SIZE);

    hello.epoch++;
    rig_post(van, &upload);
    assert_refused(0x80, "another epoch");
    assert_int_equal(van->epoch, RIG_EPOCH);
}

TEST(a_duplicate_is_acknowledged_and_stored_once)
{
    session *van = rig_connect(1, RIG_EPOCH);
    rig_post_record(van, LIVE, 1, 0);
    rig_post_record(van, LIVE, 1, 0);
    rig_commit(true);
    rig_post_record(van, LIVE, 1, ASK_LIVE);
    assert_int_equal(rig_reply()->marks[0]->through, 1);
    assert_int_equal(rig.journaled.count, 1);
    assert_int_equal(rig.counters.records_duplicate, 2);
}

TEST(the_same_number_in_another_vehicle_epoch_or_lane_is_another_record)
{
    session *van = rig_connect(1, RIG_EPOCH), *truck = rig_connect(2, RIG_EPOCH);
    rig_post_record(van, LIVE, 1, 0);
    rig_post_record(truck, LIVE, 1, 0);
    rig_post_record(van, LANE_LIMIT - 1, 1, 0);
    post_encoded(van, LITERAL("\x08\x01\xFA\x01\x01?"), 55); /* with a body of a later version */
    assert_int_equal(rig_reply()->epoch, 55);
    assert_int_equal(rig.journaled.count, 4);
    assert_true(bytes_equal(rig.journaled.items[3].payload, LITERAL("\x08\x01\xFA\x01\x01?")));
}

TEST(a_failed_commit_acknowledges_nothing)
{
    session *van = rig_connect(1, RIG_EPOCH);
    rig_post_record(van, LIVE, 1, ASK_LIVE);
    rig_post_record(van, LIVE, 2, 0);
    rig_commit(false);
    assert_int_equal(rig_parse(0, &(uint8_t){0})->marks[0]->through, 0);
    assert_int_equal(rig.counters.records_held, 2);
    rig_post_record(van, LIVE, 1, ASK_LIVE);
    assert_int_equal(rig_reply()->marks[0]->through, 1);
}

TEST(a_gap_is_told_unasked_but_at_most_twice_a_second)
{
    session *van = rig_connect(1, RIG_EPOCH);
    rig_post_record(van, BACKLOG, 2, 0);
    rig_post_record(van, BACKLOG, 1, 0);
    assert_null(rig_reply()); /* it closed within the round */
    rig_post_record(van, BACKLOG, 5, 0);
    const Wire__Mark *mark = rig_reply()->marks[0];
    assert_true(mark->lane == WIRE__LANE__BACKLOG && mark->through == 2 && mark->n_runs == 2);
    assert_true(mark->runs[0] == 2 && mark->runs[1] == 1);
    rig_post_record(van, BACKLOG, 6, 0);
    assert_null(rig_reply());
    rig.now.steady_us += UNASKED_REPLY_EVERY_US;
    rig_post_record(van, LIVE, 1, 0);
    assert_null(rig_reply());
    rig_post_record(van, BACKLOG, 7, 0);
    assert_int_equal(rig_reply()->marks[0]->runs[1], 3);
}

TEST(an_absent_is_cut_to_what_is_new_and_its_items_count_once)
{
    session *van = rig_connect(1, RIG_EPOCH);
    rig_post_record(van, LIVE, 1, 0);
    rig_post_record(van, LIVE, 5, 0);
    buffer record = {0};
    post_encoded(van, fake_absent(&record, 1, 9, 700), 0);
    buffer_free(&record);
    assert_int_equal(rig_reply()->marks[0]->through, 9);
    assert_int_equal(rig.journaled.count, 4);
    const Wire__Record *first = rig_journaled(2), *second = rig_journaled(3);
    assert_true(first->number == 2 && first->absent->count == 3 && first->absent->items == 700);
    assert_true(second->number == 6 && second->absent->count == 4 && second->absent->items == 0);
}

TEST(too_many_gaps_defer_a_record_and_the_reply_still_fits)
{
    session *van = rig_connect(1, RIG_EPOCH);
    for (unsigned lane = 0; lane < LANE_LIMIT; lane++)
        for (uint64_t i = 1; i <= MARK_MAX_GAPS + 1; i++)
            rig_post_record(van, lane, i << 32, 0);
    rig_commit(true);
    assert_int_equal(rig.counters.records_deferred, LANE_LIMIT);
    rig_post_record(van, LIVE, 1, UINT32_MAX);
    const Wire__Reply *reply = rig_reply();
    assert_int_equal(reply->n_marks, LANE_LIMIT);
    assert_true(reply->marks[0]->n_runs >= 2 && reply->marks[0]->n_runs % 2 == 0);
}

TEST(while_all_is_held_nothing_is_stored_and_the_vehicle_is_told)
{
    session *van = rig_connect(1, RIG_EPOCH);
    responder_pace(rig.responder, (pacing){.hold_all = true}, 0);
    rig_post_record(van, LIVE, 1, 0);
    assert_true(rig_reply()->pacing->hold_all);
    assert_int_equal(rig.journaled.count, 0);
    assert_int_equal(rig.counters.records_held, 1);
}

TEST(behind_a_long_queue_a_backlog_is_left_unmarked_and_live_records_are_stored)
{
    session *van = rig_connect(1, RIG_EPOCH);
    responder_pace(rig.responder, (pacing){0}, 1 << 20);
    rig_post_record(van, BACKLOG, 1, 0);
    const Wire__Reply *reply = rig_reply();
    assert_true(reply->pacing->pause_ms > 0 && !reply->pacing->pause_live);
    assert_int_equal(reply->marks[0]->through, 0);
    assert_int_equal(rig.counters.records_throttled, 1);
    rig_post_record(van, LIVE, 1, ASK_LIVE);
    assert_null(rig_reply()->pacing);
    assert_int_equal(rig.journaled.count, 1);
}

TEST(an_item_comes_in_pieces_and_an_unknown_one_has_no_size)
{
    uint8_t item[2500];
    for (size_t i = 0; i < sizeof item; i++)
        item[i] = (uint8_t)(i % 251);
    rig.fleet.item = (bytes){item, sizeof item};
    rig.fleet.orders = (link_orders){.has_config = true, .capture_id = 1};
    memset(rig.fleet.orders.capture_ids, '1', CAPTURE_IDS_SIZE - 1); /* leaves pieces less room */
    content_hash hash = hash_bytes(rig.fleet.item);
    session *van = rig_connect(1, RIG_EPOCH);
    Wire__Fetch fetch = WIRE__FETCH__INIT;
    fetch.hash = to_binary(hash_view(&hash));
    Wire__Upload upload = WIRE__UPLOAD__INIT;
    upload.fetch = &fetch;
    while (fetch.offset < sizeof item) {
        rig_post(van, &upload);
        const Wire__Piece *piece = rig_reply()->piece;
        assert_true(piece->total == sizeof item && piece->offset == fetch.offset);
        assert_in_range(piece->data.len, 1, sizeof item - fetch.offset);
        assert_memory_equal(piece->data.data, item + fetch.offset, piece->data.len);
        fetch.offset += (uint32_t)piece->data.len;
    }
    hash.data[0]++;
    rig_post(van, &upload);
    assert_int_equal(rig_reply()->piece->total, 0);
}

TEST(a_confirmable_message_is_always_answered_under_its_id_and_token)
{
    session *van = rig_session(1, 1);
    rig_receive(van, LITERAL("\x42\x02\x12\x34tk"));
    assert_sent(LITERAL("\x62\x44\x12\x34tk"));
    rig_receive(van, LITERAL("\x40\x00\x12\x35")); /* a ping */
    assert_sent(LITERAL("\x70\x00\x12\x35"));
    rig_receive(van, LITERAL("\x4F\x02\x12\x36"));
    assert_sent(LITERAL("\x70\x00\x12\x36"));
    rig_receive(van, LITERAL("\x40\x01\x12\x37"));
    assert_refused(0x85, "POST");
    rig_receive(van, LITERAL("\x40\x02\x12\x38\xB1x"));
    assert_refused(0x84, "post to /");
    rig_receive(van, LITERAL("\x40\x02\x12\x39\xD1\x0E\x0E\xFFx")); /* Block1 */
    assert_refused(0x82, "one datagram");
    rig_receive(van, LITERAL("\x40\x02\x12\x3A\xFF\x0A\x7F"));
    assert_refused(0x80, "no Upload");
    rig_post_record(van, LIVE, 1, ASK_LIVE);
    assert_refused(0x80, "epoch");
    assert_int_equal(rig.counters.requests_malformed, 5);
    assert_int_equal(rig.counters.uploads_malformed, 2);
    assert_int_equal(rig.journaled.count, 0);
}

TEST(a_bad_record_costs_its_neighbours_nothing)
{
    static const uint8_t TOO_LONG[RECORD_MAX_SIZE + 1] = {0x08, 0x02, 0x22, 0xE4, 0x07};
    session *van = rig_connect(1, RIG_EPOCH);
    Wire__Upload upload = WIRE__UPLOAD__INIT;
    upload.records = (ProtobufCBinaryData[]){
        to_binary(LITERAL("\x08")), to_binary(LITERAL("\x08\x01")), to_binary(LITERAL("\x10\x01")),
        to_binary((bytes){TOO_LONG, sizeof TOO_LONG})};
    upload.n_records = 4;
    upload.ask = ASK_LIVE;
    rig_post(van, &upload);
    assert_refused(0x80, "a record does not parse");
    assert_int_equal(rig.journaled.count, 1);
    assert_int_equal(rig.counters.records_malformed, 3);
}

TEST(damaged_messages_are_each_counted)
{
    bytes sound =
        LITERAL("\x41\x02\x00\x01t\x31h\xFF\x0A\x08\x08\x01\x4A\x04\x08\x02\x18\x03\x10\x01"
                "\x2A\x02\x28\x01\x32\x02\x10\x01");
    session *van = rig_connect(1, RIG_EPOCH);
    prng random = {1};
    enum { ROUNDS = 20000 };
    for (int i = 0; i < ROUNDS; i++) {
        size_t size = i % 4 ? sound.size : (size_t)prng_between(&random, 1, (int64_t)sound.size);
        uint8_t *damaged = memory_copy(sound.data, size);
        damaged[prng_next(&random) % size] = (uint8_t)prng_next(&random);
        rig_receive(van, (bytes){damaged, size});
        rig_commit(true);
        free(damaged);
    }
    assert_int_equal(rig.counters.uploads + rig.counters.requests_malformed, 1 + ROUNDS);
    assert_true(rig.counters.uploads_malformed && rig.counters.records_malformed);
}

TEST(records_of_a_connection_that_closes_before_the_commit_are_stored)
{
    session *van = rig_connect(1, RIG_EPOCH);
    rig_post_record(van, LIVE, 1, ASK_LIVE);
    responder_drop(rig.responder, van);
    assert_null(rig_reply());
    assert_int_equal(rig.journaled.count, 1);
}

RUN_TESTS(
    cmocka_unit_test_setup_teardown(
        records_in_order_get_no_reply_until_they_ask_and_then_a_short_one, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(
        a_hello_gets_the_common_protocol_the_time_and_the_catalogs_that_are_lacked, rig_start,
        rig_stop),
    cmocka_unit_test_setup_teardown(a_duplicate_is_acknowledged_and_stored_once, rig_start,
                                    rig_stop),
    cmocka_unit_test_setup_teardown(
        the_same_number_in_another_vehicle_epoch_or_lane_is_another_record, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(a_failed_commit_acknowledges_nothing, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(a_gap_is_told_unasked_but_at_most_twice_a_second, rig_start,
                                    rig_stop),
    cmocka_unit_test_setup_teardown(an_absent_is_cut_to_what_is_new_and_its_items_count_once,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(
        behind_a_long_queue_a_backlog_is_left_unmarked_and_live_records_are_stored, rig_start,
        rig_stop),
    cmocka_unit_test_setup_teardown(too_many_gaps_defer_a_record_and_the_reply_still_fits,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(while_all_is_held_nothing_is_stored_and_the_vehicle_is_told,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(an_item_comes_in_pieces_and_an_unknown_one_has_no_size,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(a_confirmable_message_is_always_answered_under_its_id_and_token,
                                    rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(a_bad_record_costs_its_neighbours_nothing, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(damaged_messages_are_each_counted, rig_start, rig_stop),
    cmocka_unit_test_setup_teardown(
        records_of_a_connection_that_closes_before_the_commit_are_stored, rig_start, rig_stop))
