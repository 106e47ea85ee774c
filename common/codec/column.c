/* A column is taken down to small whole numbers, and each of those is guessed from the ones before
 * it. misses.c codes what the guesses leave. */
#include "common/codec/column.h"

#include "common/base/memory.h"
#include "common/codec/bits.h"
#include "common/codec/misses.h"

#include <string.h>

/* A column's first byte. The four from FORM_LEVEL on differ in the guess for a row. */
typedef enum {
    FORM_CONSTANT,
    FORM_EVEN,
    FORM_STEPS,      /* varints, for a few rows */
    FORM_LEVEL,      /* `drift` */
    FORM_DRIFT,      /* the last row plus `drift` */
    FORM_SLOPE,      /* the last row plus its step */
    FORM_HALF_SLOPE, /* the last row plus half its step */
    FORM_RANKED,     /* a column of the distinct values, and one of each row's place in that */
} column_form;

enum {
    MEDIAN_SAMPLES = 31,
    RANKED_MIN_ROWS = 16,
    RANKED_MIN_BITS_A_ROW = 6,
    MAX_PROBES_A_ROW = 32
};

/* A value is `base` + `unit` * a number of `bits` bits. Sums on those numbers wrap, as counters do.
 */
typedef struct {
    uint64_t base, unit, first, drift;
    unsigned bits;
} column_scale;

static uint64_t mask_of(const column_scale *scale)
{
    return UINT64_MAX >> (64 - scale->bits);
}

static void append_signed(buffer *coded, uint64_t value)
{
    buffer_append_varint(coded, zigzag((int64_t)value));
}

static bool take_signed(bytes *rest, uint64_t *value)
{
    if (!bytes_take_varint(rest, value))
        return false;
    *value = (uint64_t)unzigzag(*value);
    return true;
}

static void append_form(buffer *coded, column_form form)
{
    *buffer_extend(coded, 1) = (uint8_t)form;
}

static int compare_signed(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* The values are not all the same. */
static column_scale scale_down(const uint64_t *values, size_t count, uint64_t *numbers)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, (int64_t)values[i]);
        most = MAX(most, (int64_t)values[i]);
    }
    column_scale scale = {.base = (uint64_t)least, .unit = (uint64_t)most - (uint64_t)least};
    for (size_t i = 0; i < count && scale.unit > 1; i++)
        scale.unit = common_divisor(values[i] - scale.base, scale.unit);
    scale.unit = MAX(scale.unit, 1);
    for (size_t i = 0; i < count; i++)
        numbers[i] =
            scale.unit == 1 ? values[i] - scale.base : (values[i] - scale.base) / scale.unit;
    scale.bits = bit_length(((uint64_t)most - scale.base) / scale.unit | 1);
    scale.first = numbers[0];
    return scale;
}

/* The highest that at most half lie below. Counting is faster than sorting so few. */
static int64_t median_of(const int64_t values[MEDIAN_SAMPLES])
{
    int64_t median = INT64_MIN, too_high = INT64_MAX;
    for (size_t i = 0; i < MEDIAN_SAMPLES; i++) {
        if (values[i] <= median || values[i] > too_high)
            continue;
        unsigned below = 0;
        for (size_t other = 0; other < MEDIAN_SAMPLES; other++)
            below += values[other] < values[i];
        median = below <= MEDIAN_SAMPLES / 2 ? values[i] : median;
        too_high = below <= MEDIAN_SAMPLES / 2 ? too_high : values[i] - 1;
    }
    return median;
}

/* The median of some rows, or of their steps. */
static uint64_t find_drift(column_form form, unsigned bits, const uint64_t *numbers, size_t count)
{
    if (form != FORM_LEVEL && form != FORM_DRIFT)
        return 0;
    int64_t picked[MEDIAN_SAMPLES];
    for (size_t i = 0; i < MEDIAN_SAMPLES; i++) {
        const uint64_t *row = &numbers[1 + i * (count - 1) / MEDIAN_SAMPLES];
        picked[i] = form == FORM_LEVEL ? (int64_t)*row : sign_extend(*row - row[-1], bits);
    }
    return (uint64_t)median_of(picked);
}

/* `step` is the last one that was guessed, plus its miss. */
static inline uint64_t guess_step(column_form form, const column_scale *scale, uint64_t last,
                                  uint64_t step)
{
    switch (form) {
    case FORM_LEVEL:
        return scale->drift - last;
    case FORM_DRIFT:
        return scale->drift;
    case FORM_SLOPE:
        return step;
    default:
        return (uint64_t)((int64_t)step / 2);
    }
}

/* For all rows but the first. */
static inline __attribute__((always_inline)) void find_misses(column_form form, column_scale scale,
                                                              const uint64_t *numbers, size_t count,
                                                              uint64_t *misses)
{
    uint64_t step = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t guess = guess_step(form, &scale, numbers[i - 1], step);
        int64_t miss = sign_extend(numbers[i] - numbers[i - 1] - guess, scale.bits);
        misses[i - 1] = zigzag(miss);
        step = guess + (uint64_t)miss;
    }
}

static void encode_guessed(const uint64_t *values, size_t count, buffer *coded)
{
    uint64_t *numbers = memory_resize(NULL, 3 * count, sizeof *numbers);
    uint64_t *misses = numbers + count, *tried = misses + count;
    column_scale scale = scale_down(values, count, numbers);
    column_form best = FORM_LEVEL;
    uint64_t best_cost = UINT64_MAX;
#pragma GCC unroll 4
    for (column_form form = FORM_LEVEL; form <= FORM_HALF_SLOPE; form++) {
        column_scale trial = scale;
        trial.drift = find_drift(form, scale.bits, numbers, count);
        find_misses(form, trial, numbers, count, tried);
        uint64_t cost = misses_cost(tried, count - 1);
        if (cost >= best_cost)
            continue;
        uint64_t *beaten = misses;
        misses = tried;
        tried = beaten;
        scale = trial;
        best = form;
        best_cost = cost;
    }
    append_form(coded, best);
    append_signed(coded, scale.base);
    buffer_append_varint(coded, scale.unit);
    buffer_append_varint(coded, scale.bits);
    buffer_append_varint(coded, scale.first);
    append_signed(coded, scale.drift);
    misses_encode(misses, count - 1, coded);
    free(numbers);
}

static void encode_steps(column_form form, const uint64_t *values, size_t count, buffer *coded)
{
    append_form(coded, form);
    for (size_t i = 0; i < count; i++)
        append_signed(coded, values[i] - (i > 0 ? values[i - 1] : 0));
}

/* `coded` ends with two codings, from `first` and from `second`. */
static void keep_shorter(buffer *coded, size_t first, size_t second)
{
    size_t size = MIN(second - first, coded->size - second);
    if (size < second - first)
        memmove(coded->data + first, coded->data + second, size);
    buffer_truncate(coded, first + size);
}

static void encode_unranked(const uint64_t *values, size_t count, buffer *coded)
{
    size_t even = 2, start = coded->size;
    while (even < count && values[even] - values[even - 1] == values[1] - values[0])
        even++;
    if (even >= count) {
        bool constant = count == 1 || values[0] == values[1];
        encode_steps(constant ? FORM_CONSTANT : FORM_EVEN, values, constant ? 1 : 2, coded);
        return;
    }
    encode_guessed(values, count, coded);
    size_t second = coded->size;
    if (second - start > count) {
        encode_steps(FORM_STEPS, values, count, coded);
        keep_shorter(coded, start, second);
    }
}

/* Stops at `most`, and gives how many. */
static size_t list_distinct(const uint64_t *values, size_t count, size_t most, uint64_t *distinct)
{
    unsigned slot_bits = bit_length(most) + 1;
    uint32_t *slots = memory_new((size_t)1 << slot_bits, sizeof *slots); /* an index, plus one */
    size_t kinds = 0, mask = ((size_t)1 << slot_bits) - 1, probes = 0;
    for (size_t i = 0; i < count && kinds < most; i++) {
        size_t at = (size_t)(values[i] * UINT64_C(0x9E3779B97F4A7C15) >> (64 - slot_bits));
        for (; slots[at] && distinct[slots[at] - 1] != values[i]; probes++)
            at = (at + 1) & mask;
        if (!slots[at]) {
            distinct[kinds++] = values[i];
            slots[at] = (uint32_t)kinds;
        }
        if (probes > MAX_PROBES_A_ROW * count) /* values chosen to collide go unranked */
            kinds = most;
    }
    free(slots);
    return kinds;
}

/* For values that recur but are unevenly spaced, as floats' bits are. Appends nothing where most
 * values are distinct. */
static bool encode_ranked(const uint64_t *values, size_t count, buffer *coded)
{
    uint64_t *distinct = memory_resize(NULL, count / 2 + 1, sizeof *distinct);
    size_t kinds = list_distinct(values, count, count / 2 + 1, distinct);
    bool worthwhile = kinds <= count / 2;
    if (worthwhile) {
        qsort(distinct, kinds, sizeof *distinct, compare_signed);
        uint64_t *ranks = memory_resize(NULL, count, sizeof *ranks);
        for (size_t i = 0; i < count; i++) {
            uint64_t *found = bsearch(&values[i], distinct, kinds, sizeof *found, compare_signed);
            ranks[i] = (uint64_t)(found - distinct);
        }
        buffer list = {0};
        encode_unranked(distinct, kinds, &list);
        append_form(coded, FORM_RANKED);
        buffer_append_varint(coded, kinds);
        buffer_append_varint(coded, list.size);
        buffer_append(coded, list.data, list.size);
        encode_unranked(ranks, count, coded);
        buffer_free(&list);
        free(ranks);
    }
    free(distinct);
    return worthwhile;
}

static bool never_falls(const uint64_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if ((int64_t)values[i] < (int64_t)values[i - 1])
            return false;
    return true;
}

void column_encode(const uint64_t *values, size_t count, buffer *coded)
{
    if (count == 0)
        return;
    size_t start = coded->size;
    encode_unranked(values, count, coded);
    size_t second = coded->size;
    if (count >= RANKED_MIN_ROWS && 8 * (second - start) > RANKED_MIN_BITS_A_ROW * count &&
        !never_falls(values, count) && encode_ranked(values, count, coded))
        keep_shorter(coded, start, second);
}

/* In place: all rows but the first hold their misses. */
static inline __attribute__((always_inline)) void restore_rows(column_form form, column_scale scale,
                                                               uint64_t *values, size_t count)
{
    uint64_t last = scale.first, step = 0, mask = mask_of(&scale);
    values[0] = scale.base + scale.unit * last;
    for (size_t i = 1; i < count; i++) {
        step = guess_step(form, &scale, last, step) + (uint64_t)unzigzag(values[i]);
        last += step;
        values[i] = scale.base + scale.unit * (last & mask);
    }
}

static bool decode_guessed(column_form form, bytes rest, uint64_t *values, size_t count)
{
    column_scale scale;
    uint64_t bits;
    if (count < 2 || !take_signed(&rest, &scale.base) || !bytes_take_varint(&rest, &scale.unit) ||
        !bytes_take_varint(&rest, &bits) || bits < 1 || bits > 64 ||
        !bytes_take_varint(&rest, &scale.first) || !take_signed(&rest, &scale.drift) ||
        !misses_decode(rest, values + 1, count - 1))
        return false;
    scale.bits = (unsigned)bits;
    /* A loop of its own for each form. */
    if (form == FORM_LEVEL)
        restore_rows(FORM_LEVEL, scale, values, count);
    else if (form == FORM_DRIFT)
        restore_rows(FORM_DRIFT, scale, values, count);
    else if (form == FORM_SLOPE)
        restore_rows(FORM_SLOPE, scale, values, count);
    else
        restore_rows(FORM_HALF_SLOPE, scale, values, count);
    return true;
}

static bool decode_steps(column_form form, bytes rest, uint64_t *values, size_t count)
{
    size_t stored = form == FORM_CONSTANT ? 1 : form == FORM_EVEN ? 2 : count, row = 0;
    uint64_t value = 0, step = 0;
    for (; row < MIN(stored, count); row++) {
        if (!take_signed(&rest, &step))
            return false;
        values[row] = value += step;
    }
    for (step = form == FORM_EVEN ? step : 0; row < count; row++)
        values[row] = value += step;
    return rest.size == 0;
}

static bool decode_unranked(bytes coded, uint64_t *values, size_t count)
{
    if (coded.size == 0 || coded.data[0] >= FORM_RANKED)
        return false;
    column_form form = coded.data[0];
    bytes rest = {coded.data + 1, coded.size - 1};
    return form < FORM_LEVEL ? decode_steps(form, rest, values, count)
                             : decode_guessed(form, rest, values, count);
}

static bool decode_ranked(bytes rest, uint64_t *values, size_t count)
{
    uint64_t kinds, list_size;
    bytes list;
    if (!bytes_take_varint(&rest, &kinds) || kinds < 1 || kinds > count ||
        !bytes_take_varint(&rest, &list_size) || !bytes_take(&rest, list_size, &list))
        return false;
    uint64_t *distinct = memory_resize(NULL, (size_t)kinds, sizeof *distinct);
    bool valid =
        decode_unranked(list, distinct, (size_t)kinds) && decode_unranked(rest, values, count);
    for (size_t i = 0; valid && i < count; i++) {
        valid = values[i] < kinds;
        values[i] = distinct[valid ? values[i] : 0];
    }
    free(distinct);
    return valid;
}

bool column_decode(bytes coded, uint64_t *values, size_t count)
{
    if (count == 0 || coded.size == 0)
        return count == 0 && coded.size == 0;
    if (coded.data[0] == FORM_RANKED)
        return decode_ranked((bytes){coded.data + 1, coded.size - 1}, values, count);
    return decode_unranked(coded, values, count);
}
