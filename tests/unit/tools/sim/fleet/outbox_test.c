#include "tools/sim/fleet/outbox.h"

#include "tests/support/unit.h"

/* Chains of 1 to 3, 4 to 6 and 7 to 9. Each record is one byte, its number, and has 10 items. */
static outbox three_chains(void)
{
    outbox box = {.lane = WIRE__LANE__LIVE};
    record_sink sink = outbox_sink(&box);
    for (uint8_t number = 1; number <= 9; number++) {
        uint64_t chain = number - (number - 1u) % 3;
        sink.take(sink.context, &(written_record){box.lane, number, chain, 10, {&number, 1}});
    }
    return box;
}

TEST(only_whole_chains_under_the_mark_are_deleted)
{
    outbox box = three_chains();
    outbox_mark(&box, 5);
    assert_int_equal(box.deleted, 3);
    assert_int_equal(box.durable_items, 50);
    buffer record = {0};
    assert_int_equal(outbox_load(&box, 4, &record), 4);
    assert_int_equal(record.data[0], 4);

    outbox_mark(&box, 9);
    assert_int_equal(box.deleted, 6);
    assert_int_equal(box.durable_items, 90);
    buffer_free(&record);
    outbox_free(&box);
}

TEST(after_a_mark_falls_deleted_records_are_said_to_be_delivered)
{
    outbox box = three_chains();
    outbox_mark(&box, 8);
    outbox_mark(&box, 1);
    buffer encoded = {0};
    assert_int_equal(outbox_load(&box, 2, &encoded), 6);
    Wire__Record *record = wire__record__unpack(NULL, encoded.size, encoded.data);
    assert_non_null(record);
    assert_int_equal(record->number, 2);
    assert_int_equal(record->absent->count, 5);
    assert_int_equal(record->absent->reason, WIRE__ABSENT__REASON__DELIVERED);

    outbox_mark(&box, 9);
    assert_int_equal(box.durable_items, 90);
    wire__record__free_unpacked(record, NULL);
    buffer_free(&encoded);
    outbox_free(&box);
}

RUN_TESTS(cmocka_unit_test(only_whole_chains_under_the_mark_are_deleted),
          cmocka_unit_test(after_a_mark_falls_deleted_records_are_said_to_be_delivered))
