#include "tests/fuzz/targets.h"
#include "tests/support/logs.h"

#include <assert.h>

enum { SEED_LINES = 16, PIECE_SIZE = 97, MAX_TEXT_SIZE = 8192 };

void seed_pack(unsigned seed, buffer *input)
{
    log_generate(&(prng){seed}, SEED_LINES, input);
}

/* Any bytes must come back. */
bool fuzz_pack(bytes input)
{
    buffer packed = {0}, text = {0};
    error err;
    pack_bytes(input, BLOCK_MAX_LINES, PIECE_SIZE, &packed);
    bool whole = unpack_bytes(buffer_bytes(&packed), PIECE_SIZE, &text, &err);
    assert(whole && bytes_equal(buffer_bytes(&text), input));
    buffer_free(&packed);
    buffer_free(&text);
    return whole;
}

static void pack_some_lines(prng *random, uint32_t block_lines, buffer *packed)
{
    buffer text = {0};
    log_generate(random, SEED_LINES, &text);
    pack_bytes(buffer_bytes(&text), block_lines, SIZE_MAX, packed);
    buffer_free(&text);
}

void seed_unpack(unsigned seed, buffer *input)
{
    pack_some_lines(&(prng){seed}, SEED_LINES / 2, input);
}

bool fuzz_unpack(bytes input)
{
    buffer text = {0};
    error err;
    bool whole = unpack_bytes(input, PIECE_SIZE, &text, &err);
    buffer_free(&text);
    return whole;
}

void seed_block(unsigned seed, buffer *input)
{
    pack_some_lines(&(prng){seed}, SEED_LINES, input);
}

/* One block, with its checksums made right, so that damage reaches the model. */
bool fuzz_block(bytes input)
{
    bytes head;
    if (!bytes_take(&input, BLOCK_HEADER_SIZE, &head))
        return false;
    block_header header;
    block_header_read(head.data, &header);
    header.text_size %= MAX_TEXT_SIZE;
    header.coded_size = (uint32_t)input.size;
    header.coded_crc = block_crc(0, input);
    buffer mended = {0};
    block_header_write(&header, buffer_extend(&mended, BLOCK_HEADER_SIZE));
    buffer_append(&mended, input.data, input.size);
    bool whole = fuzz_unpack(buffer_bytes(&mended));
    buffer_free(&mended);
    return whole;
}
