#include "agent/spool/spool.h"

#include "agent/clock/boots.h"
#include "agent/record/notices.h"
#include "common/record/message.h"
#include "tests/support/unit.h"

#define EVENTS WIRE__LANE__EVENTS

static spool *store;
static exchange *sender;

static void stop(void)
{
    spool_close(store);
    exchange_free(sender);
    store = NULL;
    sender = NULL;
}

static int clear(void **state)
{
    stop();
    return scratch_clear(state);
}

static void start(uint64_t epoch)
{
    stop();
    store =
        spool_open(&(spool_settings){scratch_path("spool"), "van", epoch, 1000000}, &(error){0});
    assert_non_null(store);
    sender = exchange_new(epoch, spool_store(store));
}

static bool welcome(uint64_t time_us, uint64_t copied_us, uint64_t restored_us)
{
    Wire__Welcome welcome = WIRE__WELCOME__INIT;
    welcome.copied_us = copied_us;
    welcome.restored_us = restored_us;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.welcome = &welcome;
    reply.time_us = time_us;
    return spool_take_welcome(store, &reply, sender);
}

static void mark(uint64_t epoch, uint64_t through)
{
    spool_store(store).marked(store, (stream_id){epoch, EVENTS}, through);
    spool_commit(store, NULL);
}

/* A start that is welcomed at that time, and delivers so many records. */
static void deliver(uint64_t epoch, uint64_t time_us, uint64_t records)
{
    start(epoch);
    assert_false(welcome(time_us, 0, 0));
    for (uint64_t i = 0; i < records; i++)
        notice_end(store, EVENTS);
    mark(epoch, records);
}

/* NULL where it has nothing to say of that number. */
static Wire__Record *load(uint64_t epoch, uint64_t number)
{
    buffer encoded = {0};
    Wire__Record *record = NULL;
    if (spool_store(store).load(store, (stream_id){epoch, EVENTS}, number, &encoded))
        record = wire__record__unpack(NULL, encoded.size, encoded.data);
    buffer_free(&encoded);
    return record;
}

static uint64_t count_offered(uint64_t epoch)
{
    Wire__Record *record = load(epoch, 1);
    if (!record)
        return 0;
    assert_int_equal(record->absent->reason, WIRE__ABSENT__REASON__DELIVERED);
    uint64_t count = record->absent->count;
    wire__record__free_unpacked(record, NULL);
    return count;
}

TEST(only_what_may_be_newer_than_the_backup_is_offered_and_until_it_is_marked)
{
    deliver(1, 100, 3);
    deliver(2, 200, 4);
    deliver(3, 300, 5);
    for (uint64_t epoch = 4; epoch <= 5; epoch++) { /* the first start ends too early */
        start(epoch);
        assert_true(welcome(500, 250, 400));
        assert_false(welcome(501, 250, 400));
        assert_false(exchange_is_drained(sender));
        assert_int_equal(count_offered(1), 0);
        assert_int_equal(count_offered(2), 4);
        assert_int_equal(count_offered(3), 5);
        mark(2, 4);
        mark(3, epoch);
    }
    start(6);
    assert_false(welcome(600, 250, 400));
    assert_true(exchange_is_drained(sender));
    assert_true(welcome(800, 50, 700));
    assert_int_equal(count_offered(1), 3);
}

TEST(the_last_clocks_can_be_written_again)
{
    start(1);
    for (uint64_t boot = 1; boot <= 40; boot++) {
        boots_note(store, boot, 5, 0);
        boots_map(store, boot, -(int64_t)boot);
    }
    start(2);
    boots_repeat(store);
    assert_int_equal(spool_next_number(store, EVENTS), 33);
    Wire__Record *oldest = load(2, 32);
    assert_non_null(oldest);
    assert_int_equal(oldest->clock->boot, 9);
    assert_int_equal(oldest->clock->offset_us, -9);
    wire__record__free_unpacked(oldest, NULL);
}

RUN_TESTS(cmocka_unit_test_teardown(
              only_what_may_be_newer_than_the_backup_is_offered_and_until_it_is_marked, clear),
          cmocka_unit_test_teardown(the_last_clocks_can_be_written_again, clear))
