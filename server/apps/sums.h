/* Running totals, by quarter of an hour and driver. Every time zone's days start on such a quarter.
 * Amounts are whole millionths, so that sums are the same in any order.
 */
#pragma once

#include "common/base/buffer.h"
#include "server/apps/app.h"

#define BUCKET_US (15 * MINUTE_US)

enum { MAX_TOTALS = 64, TOTAL_UNITS = 1000000, TOTAL_OF_EVENTS = 0 };

/* "events", which counts those that applications emit, and then each application's in turn. */
size_t app_total_count(void);
const app_total *app_total_at(size_t index);
/* app_total_count() for an unknown name. */
size_t app_total_named(const char *name);

typedef struct {
    int64_t amounts[MAX_TOTALS]; /* by index */
} total_sums;

/* Stored sums name their totals, so that applications may come and go. Reading adds to `self`. */
void total_sums_write(const total_sums *self, buffer *out);
bool total_sums_add(total_sums *self, bytes encoded);
void total_sums_add_one(total_sums *self, size_t total, int64_t amount);
/* 0 for an unknown name. */
double total_sums_get(const total_sums *self, const char *name);

typedef struct {
    int64_t bucket_us;
    char driver[VIEW_NAME_SIZE];
    total_sums sums;
} sum_row;

/* Starts zeroed. */
typedef struct {
    sum_row *rows;
    size_t count;
} sum_table;

total_sums *sum_table_open_row(sum_table *self, int64_t time_us, const char *driver);
void sum_table_add(sum_table *self, int64_t time_us, const char *driver, size_t total,
                   double amount);
sum_table sum_table_copy(const sum_table *source);
void sum_table_clear(sum_table *self);
