/* Stored sums are pairs of varints: the CRC of a total's name, and its amount, zigzagged. */
#include "server/apps/sums.h"

#include "common/base/random.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <zlib.h>

#define LARGEST_AMOUNT 1e12

static struct {
    const app_total *totals[MAX_TOTALS];
    uint64_t keys[MAX_TOTALS];
    size_t count;
} known;

static void list_total(const app_total *total)
{
    assert(known.count < MAX_TOTALS);
    known.keys[known.count] = crc32_z(0, (const Bytef *)total->name, strlen(total->name));
    known.totals[known.count++] = total;
}

static void list_totals(void)
{
    static const app_total EVENTS = {"events", 0};
    list_total(&EVENTS);
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const app_total *total = (*app)->totals; total && total->name; total++)
            list_total(total);
}

size_t app_total_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_totals);
    return known.count;
}

const app_total *app_total_at(size_t index)
{
    return index < app_total_count() ? known.totals[index] : NULL;
}

size_t app_total_named(const char *name)
{
    size_t index = 0, count = app_total_count();
    while (index < count && strcmp(known.totals[index]->name, name) != 0)
        index++;
    return index;
}

void total_sums_write(const total_sums *self, buffer *out)
{
    for (size_t i = 0, count = app_total_count(); i < count; i++) {
        if (self->amounts[i] == 0)
            continue;
        buffer_append_varint(out, known.keys[i]);
        buffer_append_varint(out, zigzag(self->amounts[i]));
    }
}

void total_sums_add_one(total_sums *self, size_t total, int64_t amount)
{
    if (__builtin_add_overflow(self->amounts[total], amount, &self->amounts[total]))
        self->amounts[total] = amount < 0 ? INT64_MIN : INT64_MAX;
}

bool total_sums_add(total_sums *self, bytes encoded)
{
    size_t count = app_total_count(), index = 0;
    for (uint64_t key, amount; encoded.size > 0;) {
        if (!bytes_take_varint(&encoded, &key) || !bytes_take_varint(&encoded, &amount))
            return false;
        for (size_t tried = 0; tried < count && known.keys[index] != key; tried++)
            index = index + 1 < count ? index + 1 : 0;
        if (known.keys[index] == key)
            total_sums_add_one(self, index, unzigzag(amount));
    }
    return true;
}

double total_sums_get(const total_sums *self, const char *name)
{
    size_t index = app_total_named(name);
    return index < app_total_count() ? (double)self->amounts[index] / TOTAL_UNITS : 0;
}

total_sums *sum_table_open_row(sum_table *self, int64_t time_us, const char *driver)
{
    for (sum_row *row = self->rows; row && row < self->rows + self->count; row++)
        if (time_us >= row->bucket_us && time_us < row->bucket_us + BUCKET_US &&
            strcmp(row->driver, driver) == 0)
            return &row->sums;
    self->rows = memory_resize(self->rows, ++self->count, sizeof *self->rows);
    sum_row *row = &self->rows[self->count - 1];
    *row = (sum_row){time_floor(time_us, BUCKET_US)};
    view_copy_name(row->driver, driver);
    return &row->sums;
}

void sum_table_add(sum_table *self, int64_t time_us, const char *driver, size_t total,
                   double amount)
{
    /* Rounding to the nearest would make an hour of one-second steps 1.0008 hours. */
    double dither = ((double)(prng_next(&(prng){(uint64_t)time_us}) >> 56) + 0.5) / 256;
    if (fabs(amount) <= LARGEST_AMOUNT)
        total_sums_add_one(sum_table_open_row(self, time_us, driver), total,
                           (int64_t)floor(amount * TOTAL_UNITS + dither));
}

sum_table sum_table_copy(const sum_table *source)
{
    return (sum_table){source->count ? memory_copy(source->rows, source->count * sizeof(sum_row))
                                     : NULL,
                       source->count};
}

void sum_table_clear(sum_table *self)
{
    free(self->rows);
    *self = (sum_table){0};
}
