#include "tests/support/golden.h"
#include "tests/support/logs.h"

#include <stdio.h>

enum { BLOCKS = 3, BLOCK_LINES = 20 };

static void round_trip(bytes text, uint32_t block_lines, size_t piece_size, buffer *packed)
{
    size_t start = packed->size;
    pack_bytes(text, block_lines, piece_size, packed);
    buffer restored = {0};
    error err;
    if (!unpack_bytes((bytes){packed->data + start, packed->size - start}, piece_size, &restored,
                      &err))
        fail_msg("%s", err.text);
    assert_true(bytes_equal(buffer_bytes(&restored), text));
    buffer_free(&restored);
}

TEST(any_log_comes_back_from_the_same_bytes_on_every_architecture)
{
    buffer packed = {0};
    for (uint64_t seed = 1; seed <= 12; seed++) {
        prng random = {seed};
        buffer text = {0};
        log_generate(&random, 600, &text);
        buffer_truncate(&text, text.size - (size_t)(seed % 3));
        round_trip(buffer_bytes(&text), 400, (size_t)1 << seed, &packed);
        buffer_free(&text);
    }
    assert_golden(buffer_bytes(&packed), "cc348eb8e659faf8e6fcbd338eb6b2b0");
    buffer_free(&packed);
}

TEST(nothing_noise_and_overlong_lines_come_back)
{
    static uint8_t data[2 * LINE_MAX_SIZE + 1];
    buffer packed = {0};
    const size_t sizes[] = {0, 1, LINE_MAX_SIZE - 1, LINE_MAX_SIZE, LINE_MAX_SIZE + 1, sizeof data};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        round_trip((bytes){data, sizes[i]}, 2, 1000, &packed);
    prng random = {1};
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)prng_next(&random);
    buffer_clear(&packed);
    round_trip((bytes){data, sizeof data}, BLOCK_MAX_LINES, 1000, &packed);
    assert_in_range(packed.size, sizeof data, sizeof data * 105 / 100);
    buffer_free(&packed);
}

typedef struct {
    buffer texts[BLOCKS], packed;
    size_t starts[BLOCKS + 1];
} packed_log;

static packed_log packed_log_new(void)
{
    packed_log self = {0};
    buffer text = {0};
    for (size_t i = 0; i < BLOCKS; i++) {
        log_generate(&(prng){i + 1}, BLOCK_LINES, &self.texts[i]);
        buffer_append(&text, self.texts[i].data, self.texts[i].size);
    }
    pack_bytes(buffer_bytes(&text), BLOCK_LINES, SIZE_MAX, &self.packed);
    for (size_t i = 0; i < BLOCKS; i++) {
        block_header header;
        assert_true(block_header_read(self.packed.data + self.starts[i], &header));
        self.starts[i + 1] = self.starts[i] + BLOCK_HEADER_SIZE + header.coded_size;
    }
    assert_int_equal(self.starts[BLOCKS], self.packed.size);
    buffer_free(&text);
    return self;
}

static void packed_log_free(packed_log *self)
{
    for (size_t i = 0; i < BLOCKS; i++)
        buffer_free(&self->texts[i]);
    buffer_free(&self->packed);
}

/* `blocks` names those that must come back, such as "13". A NULL `message` is success. */
static void expect(const packed_log *log, bytes input, const char *blocks, const char *message)
{
    buffer restored = {0}, expected = {0};
    error err;
    assert_int_equal(unpack_bytes(input, 100, &restored, &err), message == NULL);
    if (message)
        assert_contains(err.text, message);
    for (; *blocks; blocks++)
        buffer_append(&expected, log->texts[*blocks - '1'].data, log->texts[*blocks - '1'].size);
    assert_true(bytes_equal(buffer_bytes(&restored), buffer_bytes(&expected)));
    buffer_free(&restored);
    buffer_free(&expected);
}

TEST(a_changed_byte_costs_only_its_block)
{
    packed_log log = packed_log_new();
    for (size_t at = 0; at < BLOCK_HEADER_SIZE + 4; at++) {
        static const char *const OTHERS[BLOCKS] = {"23", "13", "12"};
        size_t block = at % BLOCKS;
        char message[64];
        snprintf(message, sizeof message, "block %zu, at byte %zu, is damaged", block + 1,
                 log.starts[block]);
        log.packed.data[log.starts[block] + at] ^= 0x10;
        expect(&log, buffer_bytes(&log.packed), OTHERS[block], message);
        log.packed.data[log.starts[block] + at] ^= 0x10;
    }
    packed_log_free(&log);
}

TEST(a_cut_file_gives_its_whole_blocks_and_says_so)
{
    packed_log log = packed_log_new();
    const uint8_t *data = log.packed.data;
    expect(&log, (bytes){data, 0}, "", "the input is empty");
    expect(&log, (bytes){data, 2}, "", "block 1, at byte 0, is cut short");
    expect(&log, (bytes){data, 40}, "", "is cut short; 0 whole blocks were restored");
    expect(&log, (bytes){data, log.starts[1]}, "1", "cut short; 1 whole block was restored");
    expect(&log, (bytes){data, log.starts[2] + 9}, "12", "is cut short");
    expect(&log, (bytes){data, log.starts[3] - 1}, "12", "is cut short");
    expect(&log, (bytes){data + log.starts[1], log.starts[3] - log.starts[1]}, "23",
           "block 1, at byte 0, is missing");
    packed_log_free(&log);
}

TEST(lost_bytes_cost_only_their_block)
{
    packed_log log = packed_log_new();
    const size_t cuts[] = {log.starts[1], log.starts[1] + 10, log.starts[1] + 40,
                           log.starts[2] - 1};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        buffer holed = {0};
        buffer_append(&holed, log.packed.data, cuts[i]);
        buffer_append(&holed, log.packed.data + log.starts[2], log.starts[3] - log.starts[2]);
        expect(&log, buffer_bytes(&holed), "13", "block 2, at byte");
        buffer_free(&holed);
    }
    packed_log_free(&log);
}

TEST(joined_files_unpack_as_one_and_other_data_is_reported)
{
    packed_log log = packed_log_new();
    buffer joined = {0};
    for (int i = 0; i < 2; i++)
        buffer_append(&joined, log.packed.data, log.packed.size);
    expect(&log, buffer_bytes(&joined), "123123", NULL);
    buffer_append(&joined, log.texts[0].data, log.texts[0].size);
    expect(&log, buffer_bytes(&joined), "123123", "other data follows");
    expect(&log, buffer_bytes(&log.texts[0]), "", "not a file that \"caravan pack\" wrote");
    buffer_free(&joined);
    packed_log_free(&log);
}

TEST(a_newer_format_is_named)
{
    packed_log log = packed_log_new();
    block_header header;
    block_header_read(log.packed.data, &header);
    header.version++;
    block_header_write(&header, log.packed.data);
    expect(&log, buffer_bytes(&log.packed), "23", "use a newer caravan");
    packed_log_free(&log);
}

RUN_TESTS(cmocka_unit_test(any_log_comes_back_from_the_same_bytes_on_every_architecture),
          cmocka_unit_test(nothing_noise_and_overlong_lines_come_back),
          cmocka_unit_test(a_changed_byte_costs_only_its_block),
          cmocka_unit_test(a_cut_file_gives_its_whole_blocks_and_says_so),
          cmocka_unit_test(lost_bytes_cost_only_their_block),
          cmocka_unit_test(joined_files_unpack_as_one_and_other_data_is_reported),
          cmocka_unit_test(a_newer_format_is_named))
