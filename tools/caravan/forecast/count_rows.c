#include "tools/caravan/forecast/count_rows.h"

#include "common/base/clock.h"

#include <math.h>
#include <time.h>

static const double MAX_COUNT = 1e12;

typedef struct {
    const table *file;
    const column *counts;
    count_rows *series;
} reading;

int64_t local_offset_us(int64_t time_us)
{
    struct tm local;
    return localtime_r(&(time_t){time_us / SECOND_US}, &local) ? local.tm_gmtoff * SECOND_US : 0;
}

const column *count_column_find(const table *file)
{
    return table_find(file, "count", " count orders demand trips rides ");
}

bool count_cell_read(const table *file, const csv_row *row, const column *counts, double *count,
                     error *err)
{
    const char *text = table_cell(file, row, counts);
    cell_number cell = cell_read_number(text, counts->decimal_mark);
    *count = cell.kind == HOLDS_NUMBER ? cell.value + 0.0 : NAN;
    return cell.kind == HOLDS_NOTHING || cell.kind == HOLDS_FAILURE ||
           (*count >= 0 && *count <= MAX_COUNT && !*cell.unit) ||
           error_set(err, "%s: expected a count from 0 to %g, got \"%s\"", counts->text, MAX_COUNT,
                     text);
}

static const column *only_numbers(const table *file)
{
    const column *found = NULL;
    for (const column *at = file->columns.items; at < file->columns.items + file->columns.count;
         at++) {
        if (at == file->time || at == file->date || at->mapped || !at->numbers)
            continue;
        if (found)
            return table_find(file, "count", " value ");
        found = at;
    }
    return found;
}

static bool take_row(void *context, const csv_row *row, int64_t time_us, error *err)
{
    reading *self = context;
    count_row added = {time_us, .line = row->line};
    if (self->series->rows.count == COUNT_ROWS_MAX)
        return error_set(err, "a series has at most %d rows", COUNT_ROWS_MAX);
    if (!count_cell_read(self->file, row, self->counts, &added.count, err))
        return false;
    array_push(&self->series->rows, added);
    return true;
}

static int compare_times(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static int compare_rows(const void *a, const void *b)
{
    const count_row *left = a, *right = b;
    int order = compare_times(&left->time_us, &right->time_us);
    return order ? order : (left->line > right->line) - (left->line < right->line);
}

/* A short one of the gaps between rows, since rows may be missing, and days may have 23 hours. */
static bool find_step(count_rows *self, error *err)
{
    ARRAY(int64_t) gaps = {0};
    for (const count_row *at = self->rows.items; at + 1 < self->rows.items + self->rows.count; at++)
        if (at[1].time_us > at->time_us)
            array_push(&gaps, at[1].time_us - at->time_us);
    if (gaps.count == 0)
        return error_set(err, "expected rows of at least two times");
    qsort(gaps.items, gaps.count, sizeof *gaps.items, compare_times);
    int64_t gap_us = gaps.items[gaps.count / 5];
    free(gaps.items);
    self->step_us = time_floor(gap_us + MINUTE_US / 2, MINUTE_US);
    return (self->step_us > 0 && DAY_US % self->step_us == 0) ||
           error_set(err,
                     "its rows are %g s apart; expected counts for equal parts of a day, from "
                     "a minute to a day, such as half hours",
                     (double)gap_us / SECOND_US);
}

static bool place_rows(count_rows *self, const char *path, error *err)
{
    count_row *first = self->rows.items;
    int64_t step_us = self->step_us;
    for (count_row *at = first + 1; at < first + self->rows.count; at++) {
        int64_t after_us = at->time_us - first->time_us;
        at->slot = (after_us + step_us / 2) / step_us;
        int64_t off_us = llabs(after_us - at->slot * step_us);
        if (off_us > step_us / 10 && off_us != HOUR_US)
            return error_set(err,
                             "%s:%zu: this time falls between the steps of %g min from line %zu",
                             path, at->line, (double)step_us / MINUTE_US, first->line);
        if (at->slot >= COUNT_ROWS_MAX)
            return error_set(err,
                             "%s:%zu: this time lies more than %d steps after that of line %zu",
                             path, at->line, COUNT_ROWS_MAX, first->line);
        if (at->slot == at[-1].slot && local_offset_us(at->time_us - 2 * HOUR_US) ==
                                           local_offset_us(at->time_us + 2 * HOUR_US))
            return error_set(err,
                             "%s:%zu: line %zu has this time too; expected one count for each "
                             "(if clocks changed then, name the --zone)",
                             path, at->line, at[-1].line);
    }
    return true;
}

bool count_rows_read(const table *file, count_rows *series, error *err)
{
    reading self = {file, count_column_find(file), series};
    if (!self.counts && !(self.counts = only_numbers(file)))
        return error_set(
            err, "%s: no column is known to hold the counts; name it with --map COLUMN=count",
            file->path);
    if (!table_check_numbers(file, self.counts, err) ||
        !table_read(file, (table_visitor){take_row, &self, .warns = true}, err))
        return false;
    if (series->rows.count > 1)
        qsort(series->rows.items, series->rows.count, sizeof *series->rows.items, compare_rows);
    return (find_step(series, err) || error_prefix(err, "%s", file->path)) &&
           place_rows(series, file->path, err);
}
