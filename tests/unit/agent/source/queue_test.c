#include "agent/source/queue.h"

#include "tests/support/unit.h"

static char interfaces[][INTERFACE_NAME_SIZE] = {"can0", "can1"};

TEST(frames_and_sentences_come_out_as_they_went_in)
{
    reading_queue queue = {0};
    reading frame = {READING_FRAME, .frame = {5, 0x18FEF100, FRAME_EXTENDED | FRAME_FD, 64}};
    memset(frame.frame.data, 0xA5, 64);
    assert_true(reading_queue_push(&queue, &frame, 1));
    assert_true(
        reading_queue_push(&queue, &(reading){READING_SENTENCE, .sentence = {6, "$GP"}}, 2));

    reading out;
    assert_true(reading_queue_pop(&queue, interfaces, &out));
    assert_int_equal(out.time_us, 5);
    assert_int_equal(out.frame.id, frame.frame.id);
    assert_int_equal(out.frame.flags, frame.frame.flags);
    assert_string_equal(out.frame.interface, "can1");
    assert_memory_equal(out.frame.data, frame.frame.data, 64);
    assert_true(reading_queue_pop(&queue, interfaces, &out));
    assert_int_equal(out.kind, READING_SENTENCE);
    assert_string_equal(out.sentence.text, "$GP");
    assert_false(reading_queue_pop(&queue, interfaces, &out));
    reading_queue_free(&queue);
}

TEST(it_holds_seven_seconds_of_two_full_buses_then_refuses_and_gives_its_memory_back)
{
    reading_queue queue = {0};
    reading next = {READING_FRAME, .frame.length = 8};
    while (reading_queue_push(&queue, &next, 0))
        next.time_us++;
    int64_t count = next.time_us;
    assert_in_range(count, 7 * 2 * 8000, 10 * 2 * 8000);
    for (int64_t i = 0; i < count; i++)
        assert_true(reading_queue_pop(&queue, interfaces, &next) && next.time_us == i);
    assert_false(reading_queue_pop(&queue, interfaces, &next));
    assert_int_equal(queue.filling.capacity + queue.draining.capacity, 0);
    reading_queue_free(&queue);
}

RUN_TESTS(cmocka_unit_test(frames_and_sentences_come_out_as_they_went_in),
          cmocka_unit_test(
              it_holds_seven_seconds_of_two_full_buses_then_refuses_and_gives_its_memory_back))
