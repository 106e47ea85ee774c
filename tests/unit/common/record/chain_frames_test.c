#include "common/record/limits.h"
#include "tests/support/chains.h"
#include "tests/support/golden.h"
#include "tests/support/traffic.h"

/* Flushes after every `flush_every` frames, and checks that all come back. Frees the frames. */
static record_log write_and_check(frame_list *frames, size_t flush_every)
{
    record_log log = {0};
    uint64_t next_number = 1;
    chain_writer *writer = chain_writer_new(&(chain_settings){WIRE__LANE__RAW, .boot = 7});
    for (size_t i = 1; i <= frames->count; i++) {
        chain_write_frame(writer, &frames->items[i - 1], &next_number, record_log_sink(&log));
        if (i % flush_every == 0 || i == frames->count)
            chain_flush_frames(writer, &next_number, record_log_sink(&log));
    }
    chain_flush_frames(writer, &next_number, record_log_sink(&log));
    chain_writer_free(writer);
    assert_int_equal(next_number - 1, log.records.count);

    frame_list read = {0};
    record_log_read(&log, NULL, NULL, &read);
    assert_same_frames(&read, frames);
    free(read.items);
    free(frames->items);
    return log;
}

static frame_list even_frames(size_t count, int64_t period_us)
{
    frame_list frames = {0};
    for (size_t i = 0; i < count; i++)
        array_push(&frames, (bus_frame){(int64_t)i * period_us, 0x123, .interface = "can0"});
    return frames;
}

TEST(any_traffic_comes_back_from_the_same_bytes_on_every_architecture)
{
    buffer all = {0};
    for (uint64_t seed = 1; seed <= 16; seed++) {
        prng random = {seed};
        frame_list frames = {0};
        traffic_shape shape = traffic_shape_at_random(&random);
        traffic_generate(&random, shape, 40000 / (20 + 3 * shape.odd_percent), &frames);
        record_log log = write_and_check(&frames, (size_t)prng_between(&random, 1, 1500));
        buffer_append(&all, log.joined.data, log.joined.size);
        record_log_free(&log);
    }
    assert_golden(buffer_bytes(&all), "dec23708b1c24b854096001223df6049");
    buffer_free(&all);
}

TEST(records_of_a_busy_bus_are_nearly_full)
{
    frame_list frames = {0};
    traffic_generate(&(prng){1}, (traffic_shape){30, 1, 300}, 6000, &frames);
    record_log log = write_and_check(&frames, SIZE_MAX);
    assert_int_equal(log.chains, 1);
    assert_true(log.records.count > 5);
    assert_true(log.total_size > (log.records.count - 1) * (RECORD_MAX_SIZE - 60));
    record_log_free(&log);
}

TEST(a_chain_of_frames_ends_at_its_limits_of_time_items_and_records)
{
    frame_list frames = even_frames(150, SECOND_US);
    record_log log = write_and_check(&frames, 7);
    assert_int_equal(log.chains, 3);
    record_log_free(&log);

    frames = even_frames(RECORD_MAX_ITEMS + 1, 100);
    log = write_and_check(&frames, SIZE_MAX);
    assert_int_equal(log.items.items[0], RECORD_MAX_ITEMS);
    record_log_free(&log);

    frames = even_frames(CHAIN_MAX_RECORDS + 1, 100);
    log = write_and_check(&frames, 1);
    assert_int_equal(log.chains, 2);
    record_log_free(&log);
}

TEST(a_reader_of_frames_refuses_samples_and_records_out_of_turn)
{
    frame_list frames = even_frames(30, 100), read = {0};
    record_log log = write_and_check(&frames, 10);
    error err;
    chain_reader *reader = chain_reader_new(log.records.items[0], NULL, &err);
    assert_true(chain_read_frames(reader, log.records.items[0], &read, &err));
    assert_false(chain_read_frames(reader, log.records.items[2], &read, &err));
    assert_contains(err.text, "record 3 is not the next of its chain");
    assert_int_equal(read.count, 10);
    chain_reader_free(reader);

    reader = chain_reader_new(log.records.items[0], NULL, &err);
    assert_false(chain_read_samples(reader, log.records.items[0], &(sample_list){0}, &err));
    assert_contains(err.text, "another kind");
    chain_reader_free(reader);
    free(read.items);
    record_log_free(&log);
}

RUN_TESTS(cmocka_unit_test(any_traffic_comes_back_from_the_same_bytes_on_every_architecture),
          cmocka_unit_test(records_of_a_busy_bus_are_nearly_full),
          cmocka_unit_test(a_chain_of_frames_ends_at_its_limits_of_time_items_and_records),
          cmocka_unit_test(a_reader_of_frames_refuses_samples_and_records_out_of_turn))
