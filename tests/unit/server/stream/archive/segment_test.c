#include "common/base/random.h"
#include "server/stream/archive/segment.h"
#include "server/stream/value.h"
#include "tests/support/store_location.h"
#include "tests/support/unit.h"

#include <math.h>

static signal_def SHAPES[] = {
    {.type = SIGNAL_SIGNED}, {.type = SIGNAL_FLOAT64}, {.type = SIGNAL_FLOAT64}};
static const signal_list SIGNALS = {SHAPES, 3};

static bool store_and_read(history *store, bytes content, sample_list *samples)
{
    error err;
    segment_list found = {0};
    segment_reader reader = {0};
    history_begin(store);
    history_put_segment(store, &(segment_info){.vehicle = 1}, content);
    history_list_segments(store, 1, 0, 1, 1, &found);
    assert_true(found.count == 1);
    segment_read(&reader, store, found.items, SIGNALS.count, NULL, samples);
    bool is_sound = history_check(store, &err);
    history_rollback(store);
    segment_reader_free(&reader);
    free(found.items);
    return is_sound;
}

static sample_list random_samples(prng *random, size_t count, uint32_t signals)
{
    const double odd[] = {-0.0, NAN, INFINITY, 1e300, 5e-324, 1.0 / 3};
    sample_list samples = {0};
    for (int64_t time_us = -5000; samples.count < count;) {
        sample next = {time_us += prng_between(random, 1, 9), prng_next(random),
                       (uint32_t)prng_between(random, 0, signals - 1), SENDER_NONE};
        if (next.signal == 1)
            next.raw = double_bits((double)prng_between(random, -99999, 99999) / 1000);
        if (next.signal == 2) {
            next.raw = double_bits(odd[prng_between(random, 0, 5)]);
            next.sender = (uint16_t)prng_between(random, 253, SENDER_NONE);
        }
        next.quality = (uint8_t)(prng_between(random, 0, 9) ? 0 : prng_between(random, 1, 2));
        next.raw = next.quality == QUALITY_INVALID ? 0 : next.raw;
        array_push(&samples, next);
    }
    return samples;
}

static history *open_store(void)
{
    error err;
    history *store = history_open(scratch_location(), &err);
    assert_non_null(store);
    return store;
}

TEST(every_bit_comes_back)
{
    history *store = open_store();
    const size_t counts[] = {1, 2, 50, 3000, 70000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        sample_list written = random_samples(&(prng){i}, counts[i], i < 4 ? 3 : 1), read = {0};
        buffer content = {0};
        segment_encode(written.items, written.count, &SIGNALS, &content);
        assert_true(store_and_read(store, buffer_bytes(&content), &read));
        assert_true(read.count == written.count);
        samples_sort(read.items, read.count);
        for (size_t at = 0; at < read.count; at++) {
            sample a = written.items[at], b = read.items[at];
            assert_true(a.time_us == b.time_us && a.raw == b.raw && a.signal == b.signal &&
                        a.sender == b.sender && a.quality == b.quality);
        }
        buffer_free(&content);
        free(written.items);
        free(read.items);
    }
    history_close(store);
}

TEST(damage_is_an_error_or_other_numbers_and_never_a_crash)
{
    history *store = open_store();
    prng random = {1};
    sample_list written = random_samples(&random, 60, 3), read = {0};
    buffer content = {0};
    segment_encode(written.items, written.count, &SIGNALS, &content);
    assert_false(store_and_read(store, (bytes){content.data, content.size / 2}, &read));
    size_t refused = 0;
    for (size_t at = 0; at < content.size; at++) {
        uint8_t flip = (uint8_t)prng_between(&random, 1, 255);
        content.data[at] ^= flip;
        read.count = 0;
        refused += !store_and_read(store, buffer_bytes(&content), &read);
        content.data[at] ^= flip;
    }
    assert_true(refused > 20);
    buffer_free(&content);
    free(written.items);
    free(read.items);
    history_close(store);
}

RUN_TESTS(cmocka_unit_test(every_bit_comes_back),
          cmocka_unit_test(damage_is_an_error_or_other_numbers_and_never_a_crash))
