#include "server/cluster/journal/slices.h"

#include "tests/support/unit.h"

static slice_queue queue;
static buffer content, message;

static void expect(journal_position position, const char *text)
{
    assert_true(slice_queue_pop(&queue, &content));
    assert_int_equal(queue.passed, position);
    assert_string_equal(buffer_text(&content), text);
}

static void start(journal_position passed)
{
    slice_queue_free(&queue);
    queue = (slice_queue){.passed = passed};
    buffer_clear(&message);
}

TEST(each_partition_gets_its_own_entries_in_their_order)
{
    const uint32_t vehicles[] = {6, 1, 2, 65, 5};
    journal_entry entries[COUNT_OF(vehicles)];
    for (size_t i = 0; i < COUNT_OF(vehicles); i++)
        entries[i] = (journal_entry){ENTRY_RECORD, vehicles[i], 7, 1000, bytes_of_text("record")};
    sliced_group group = {0};
    sliced_group_fill(&group, entries, COUNT_OF(entries), 4);
    assert_int_equal(sliced_group_at(&group, 0).size, 0);
    assert_int_equal(sliced_group_at(&group, 3).size, 0);
    entry_list found = {0};
    assert_true(group_decode(sliced_group_at(&group, 1), &found));
    assert_int_equal(found.count, 3);
    assert_true(found.items[0].vehicle == 1 && found.items[1].vehicle == 65 &&
                found.items[2].vehicle == 5);
    free(found.items);
    sliced_group_free(&group);
}

TEST(slices_come_out_in_order_and_once_and_none_passes_a_hole)
{
    start(10);
    slice_message_add(&message, 13, bytes_of_text("c"), 10000);
    slice_message_add(&message, 12, (bytes){0}, 10000);
    slice_message_add(&message, 10, bytes_of_text("old"), 10000);
    assert_int_equal(slice_queue_add_message(&queue, buffer_bytes(&message)), 13);
    assert_false(slice_queue_pop(&queue, &content));
    slice_queue_add(&queue, 11, bytes_of_text("a"));
    slice_queue_add_message(&queue, buffer_bytes(&message));
    expect(11, "a");
    expect(13, "c");
    assert_false(slice_queue_pop(&queue, &content));
    assert_int_equal(queue.waiting_bytes, 0);
}

TEST(a_slice_too_large_for_the_bus_is_marked_for_fetching)
{
    static const uint8_t large[20000];
    start(0);
    slice_message_add(&message, 1, (bytes){large, sizeof large}, 10000);
    slice_message_add(&message, 2, bytes_of_text("b"), 10000);
    assert_in_range(message.size, 1, 10);
    slice_queue_add_message(&queue, buffer_bytes(&message));
    assert_false(slice_queue_pop(&queue, &content));
    assert_int_equal(queue.overdue, 1);
    queue.whole = 1;
    expect(2, "b");
}

TEST(a_message_that_is_cut_short_gives_only_its_whole_slices)
{
    start(0);
    slice_message_add(&message, 1, bytes_of_text("a"), 10000);
    slice_message_add(&message, 2, bytes_of_text("bcd"), 10000);
    assert_int_equal(slice_queue_add_message(&queue, (bytes){message.data, message.size - 1}), 1);
    expect(1, "a");
    assert_false(slice_queue_pop(&queue, &content));
}

RUN_TESTS(cmocka_unit_test(each_partition_gets_its_own_entries_in_their_order),
          cmocka_unit_test(slices_come_out_in_order_and_once_and_none_passes_a_hole),
          cmocka_unit_test(a_slice_too_large_for_the_bus_is_marked_for_fetching),
          cmocka_unit_test(a_message_that_is_cut_short_gives_only_its_whole_slices))
