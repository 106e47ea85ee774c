/* Against a server that refuses things. core_test.c and tests/sim try the rest of the exchange. */
#include "agent/uplink/exchange.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tests/support/unit.h"

enum { EPOCH = 7, RECORDS = 100, BAD_NUMBER = 3 };

static struct {
    bool refuses_hello, refuses_record;
    bool has[RECORDS + 2];
    unsigned hellos, bad_records;
} server;
static exchange *sender;
static int64_t now_us;

/* A record here is one byte: its number. */
static uint64_t load(void *context, stream_id stream, uint64_t number, buffer *record)
{
    (void)context, (void)stream;
    buffer_append(record, &(uint8_t){(uint8_t)number}, 1);
    return number;
}

static void ignore_mark(void *context, stream_id stream, uint64_t through)
{
    (void)context, (void)stream, (void)through;
}

static uint64_t run_length(uint64_t after, bool is_had)
{
    uint64_t length = 0;
    while (after + length < RECORDS && server.has[after + length + 1] == is_had)
        length++;
    return length;
}

static void reply_with_mark(uint8_t token)
{
    Wire__Mark mark = WIRE__MARK__INIT;
    mark.through = run_length(0, true);
    uint64_t missing = run_length(mark.through, false);
    uint64_t runs[] = {missing, run_length(mark.through + missing, true)};
    mark.runs = runs;
    mark.n_runs = runs[1] ? 2 : 0;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.welcome = &(Wire__Welcome)WIRE__WELCOME__INIT;
    reply.marks = (Wire__Mark *[]){&mark};
    reply.n_marks = 1;
    exchange_receive(sender, now_us, token, &reply);
}

static void serve(const exchange_post *post)
{
    Wire__Upload *upload = wire__upload__unpack(NULL, post->payload.size, post->payload.data);
    assert_non_null(upload);
    server.hellos += upload->hello != NULL;
    bool refuses = upload->hello && server.refuses_hello;
    for (size_t i = 0; i < upload->n_records; i++) {
        uint8_t number = upload->records[i].data[0];
        server.has[number] = number != BAD_NUMBER || !server.refuses_record;
        server.bad_records += !server.has[number];
        refuses |= !server.has[number];
    }
    wire__upload__free_unpacked(upload, NULL);
    if (post->token && refuses)
        exchange_refused(sender, now_us, post->token);
    else if (post->token)
        reply_with_mark(post->token);
}

/* The vehicle makes a record every 2 s, until it has them all. */
static void run_for(int64_t duration_us)
{
    for (int64_t end_us = now_us + duration_us; now_us < end_us; now_us += SECOND_US / 10) {
        exchange_offer(sender, (stream_id){EPOCH, WIRE__LANE__LIVE}, 0,
                       MIN((uint64_t)(now_us / (2 * SECOND_US)), RECORDS));
        for (exchange_post post; exchange_next(sender, now_us, &post);)
            serve(&post);
        assert_true(exchange_due_us(sender) > now_us);
        assert_false(exchange_is_dead(sender, now_us));
    }
}

static int start(void **state)
{
    (void)state;
    memset(&server, 0, sizeof server);
    now_us = 0;
    sender = exchange_new(EPOCH, (record_store){load, ignore_mark});
    exchange_connect(sender);
    return 0;
}

static int stop(void **state)
{
    (void)state;
    exchange_free(sender);
    return 0;
}

TEST(a_refused_record_is_kept_and_tried_once_a_minute_while_later_ones_go_at_once)
{
    server.refuses_record = true;
    run_for(31 * SECOND_US);
    assert_true(server.has[15]);
    run_for(5 * MINUTE_US);
    assert_in_range(server.bad_records, 5, 7);
    assert_false(exchange_is_drained(sender));
    server.refuses_record = false;
    run_for(MINUTE_US);
    assert_true(exchange_is_drained(sender));
}

TEST(a_refused_hello_is_tried_once_a_minute_on_the_same_connection)
{
    server.refuses_hello = true;
    run_for(5 * MINUTE_US);
    assert_int_equal(server.hellos, 5);
    assert_false(exchange_is_flowing(sender));
    server.refuses_hello = false;
    run_for(MINUTE_US);
    assert_true(exchange_is_drained(sender));
}

/* Gives how long it takes to give up on a server that has just fallen silent. */
static int64_t time_to_give_up_us(bool is_nudged)
{
    int64_t began_us = now_us;
    for (; !exchange_is_dead(sender, now_us); now_us += SECOND_US / 10) {
        exchange_offer(sender, (stream_id){EPOCH, WIRE__LANE__LIVE}, 0,
                       (uint64_t)(now_us / (2 * SECOND_US)));
        for (exchange_post post; exchange_next(sender, now_us, &post);)
            if (is_nudged)
                exchange_doubt(sender);
    }
    return now_us - began_us;
}

TEST(nudges_find_a_lost_connection_sooner_and_never_end_a_sound_one)
{
    for (int i = 0; i < 600; i++) {
        exchange_doubt(sender);
        run_for(SECOND_US / 10);
    }
    int64_t worst_us[2] = {0};
    for (int i = 0; i < 20; i++) {
        stop(NULL);
        start(NULL);
        run_for((20 + i / 2) * SECOND_US);
        int64_t took_us = time_to_give_up_us(i % 2);
        worst_us[i % 2] = MAX(worst_us[i % 2], took_us);
    }
    assert_in_range(worst_us[0], 16 * SECOND_US, 19 * SECOND_US);
    assert_in_range(worst_us[1], 8 * SECOND_US, 11 * SECOND_US);
}

RUN_TESTS(
    cmocka_unit_test_setup_teardown(nudges_find_a_lost_connection_sooner_and_never_end_a_sound_one,
                                    start, stop),
    cmocka_unit_test_setup_teardown(
        a_refused_record_is_kept_and_tried_once_a_minute_while_later_ones_go_at_once, start, stop),
    cmocka_unit_test_setup_teardown(a_refused_hello_is_tried_once_a_minute_on_the_same_connection,
                                    start, stop))
