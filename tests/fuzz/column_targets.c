/* The input is a count of rows, then a column. What decodes must also survive coding again. */
#include "common/base/memory.h"
#include "common/codec/column.h"
#include "tests/fuzz/targets.h"

#include <assert.h>
#include <string.h>

void seed_column(unsigned seed, buffer *input)
{
    prng *random = &(prng){seed};
    uint64_t values[600], value = 0;
    size_t count = (size_t)prng_between(random, 1, COUNT_OF(values));
    int64_t shift = prng_between(random, 0, 63), shape = prng_between(random, 0, 2);
    for (size_t i = 0; i < count; i++) {
        uint64_t noise = prng_next(random) >> shift >> (i / 40 % 2 * 20);
        prng recurring = {noise % 9};
        values[i] = value = shape == 0 ? noise : shape == 1 ? value + noise : prng_next(&recurring);
    }
    buffer_append_varint(input, count);
    column_encode(values, count, input);
}

bool fuzz_column(bytes input)
{
    uint64_t rows;
    if (!bytes_take_varint(&input, &rows) || rows < 1 || rows > COLUMN_MAX_ROWS)
        return false;
    size_t count = (size_t)rows;
    uint64_t *values = memory_new(count, sizeof *values), *again = memory_new(count, sizeof *again);
    bool accepted = column_decode(input, values, count);
    if (accepted) {
        buffer coded = {0};
        column_encode(values, count, &coded);
        bool decoded = column_decode(buffer_bytes(&coded), again, count);
        assert(decoded && memcmp(values, again, count * sizeof *values) == 0);
        buffer_free(&coded);
    }
    free(values);
    free(again);
    return accepted;
}
