#include "common/codec/frame_codec.h"
#include "tests/support/traffic.h"
#include "tests/support/unit.h"

enum { FRAMES = 1500 };

/* Gives the coded size, and frees the frames. */
static size_t round_trip(frame_list frames)
{
    buffer coded = {0};
    range_coder coder = range_writer(&coded);
    frame_model *model = frame_model_new(0);
    for (size_t i = 0; i < frames.count; i++) {
        bus_frame frame = frames.items[i];
        assert_true(code_frame(&coder, model, &frame));
    }
    range_finish(&coder);
    frame_model_free(model);

    frame_list read = {memory_new(frames.count, sizeof(bus_frame)), frames.count};
    coder = range_reader(buffer_bytes(&coded));
    model = frame_model_new(0);
    for (size_t i = 0; i < frames.count; i++)
        assert_true(code_frame(&coder, model, &read.items[i]));
    assert_same_frames(&read, &frames);
    frame_model_free(model);
    free(read.items);
    free(frames.items);
    size_t size = coded.size;
    buffer_free(&coded);
    return size;
}

/* One stream whose third and fourth bytes are noise. */
static frame_list noisy_stream(uint8_t length)
{
    prng random = {1};
    frame_list frames = {0};
    for (int64_t i = 0; i < FRAMES; i++) {
        bus_frame frame = {i * 10000, 0x100, .length = length, .interface = "can0"};
        frame.data[2] = (uint8_t)prng_next(&random);
        frame.data[3] = (uint8_t)prng_next(&random);
        array_push(&frames, frame);
    }
    return frames;
}

static uint32_t divide(const uint8_t *data, size_t size, unsigned width, uint32_t polynomial)
{
    uint32_t crc = (1u << width) - 1;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bool top = (crc >> (width - 1) ^ (uint32_t)data[bit / 8] >> (7 - bit % 8)) & 1;
        crc = (crc << 1 ^ (top ? polynomial : 0)) & ((1u << width) - 1);
    }
    return crc;
}

static void add_sum(uint8_t *data)
{
    data[7] = (uint8_t)(data[2] + data[3] + 9);
}

static void add_nibble_sum(uint8_t *data)
{
    data[7] = (8 - data[2] - (data[2] >> 4) - data[3] - (data[3] >> 4)) & 15;
}

static void add_last_crc(uint8_t *data)
{
    data[7] = (uint8_t)divide(data, 7, 8, 0x85);
}

static void add_first_crc(uint8_t *data)
{
    data[0] = (uint8_t)~divide(data + 1, 7, 8, 0x1D);
}

static void add_crc_16(uint8_t *data)
{
    const uint8_t covered[8] = {data[2], data[3], 0, 0, 0, 0, 0x34, 0x12};
    uint32_t crc = divide(covered, sizeof covered, 16, 0x1021);
    data[0] = (uint8_t)crc;
    data[1] = (uint8_t)(crc >> 8);
}

TEST(checksums_cost_next_to_nothing)
{
    void (*const kinds[])(uint8_t *) = {add_sum, add_nibble_sum, add_last_crc, add_first_crc,
                                        add_crc_16};
    size_t plain = round_trip(noisy_stream(8));
    assert_in_range(plain, 2 * FRAMES, 2 * FRAMES * 107 / 100);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        frame_list frames = noisy_stream(8);
        for (size_t i = 0; i < frames.count; i++)
            kinds[kind](frames.items[i].data);
        assert_in_range(round_trip(frames), plain, plain + FRAMES / 20);
    }
}

/* Two bits of jitter in each time, on a clock that starts off any round number. */
static size_t size_with_tick(int64_t tick_us)
{
    prng random = {1};
    frame_list frames = {0};
    for (int64_t i = 0; i < FRAMES; i++) {
        int64_t ticks = 200 * i + prng_between(&random, 0, 3);
        array_push(&frames, (bus_frame){12345 + ticks * tick_us, 0x100, .interface = "can0"});
    }
    return round_trip(frames);
}

TEST(any_loggers_tick_is_found)
{
    const int64_t ticks_us[] = {1, 4, 50, 128, 1000, 15625};
    for (size_t i = 0; i < COUNT_OF(ticks_us); i++)
        assert_in_range(size_with_tick(ticks_us[i]), FRAMES * 2 / 8, FRAMES * 3 / 8);
}

TEST(times_may_be_any_64_bit_numbers)
{
    prng random = {1};
    frame_list frames = {0};
    uint64_t time = INT64_MAX;
    for (uint32_t i = 0; i < FRAMES; i++) {
        int64_t step = (int64_t)prng_next(&random);
        time +=
            (uint64_t)(step >> prng_between(&random, i / 100 % 2 * 30, 63)) * (i / 300 * 1000 + 1);
        array_push(&frames, (bus_frame){(int64_t)time, i % 3});
    }
    round_trip(frames);
}

TEST(more_streams_and_bytes_than_the_model_holds_come_back)
{
    frame_list frames = {0};
    for (uint32_t i = 0; i < 3000; i++) {
        bus_frame frame = {i, i % 2500, FRAME_FD, i % 8 ? 0 : FRAME_MAX_LENGTH, "can0"};
        frame.data[FRAME_MAX_LENGTH - 1] = i % 8 ? 0 : (uint8_t)i;
        array_push(&frames, frame);
    }
    round_trip(frames);
}

RUN_TESTS(cmocka_unit_test(checksums_cost_next_to_nothing),
          cmocka_unit_test(any_loggers_tick_is_found),
          cmocka_unit_test(times_may_be_any_64_bit_numbers),
          cmocka_unit_test(more_streams_and_bytes_than_the_model_holds_come_back))
