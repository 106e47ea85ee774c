/* Reads a table's rows and their times, once table.c has learned how they are spelled. */
#include "tools/caravan/import/table.h"

#include "common/base/log.h"
#include "common/signal/scan.h"

#include <math.h>
#include <stdio.h>

enum { MAX_WARNINGS = 5, SPREADSHEET_DAY_OF_1970 = 25569 };

typedef struct {
    const table *table;
    table_visitor visitor;
    size_t left_out;
} row_reader;

const char *table_cell(const table *self, const csv_row *row, const column *which)
{
    size_t index = which ? (size_t)(which - self->columns.items) : SIZE_MAX;
    return index < row->count ? row->cells[index] : "";
}

/* Not the header again, as where two files were joined, nor the row of units. */
bool table_is_data(const table *self, const csv_row *row)
{
    return row->line != self->units_line &&
           (row->count < 2 || self->columns.count < 2 ||
            strcasecmp(row->cells[1], self->columns.items[1].text) != 0);
}

static bool resolve(const table *self, cell_time time, int64_t *time_us)
{
    if (!time.has_zone && !self->options->has_zone && self->zoned.has_zone) {
        time.has_zone = true;
        time.zone_us = self->zoned.zone_us;
    }
    return cell_time_resolve(&time, self->dates, time_us);
}

/* As seconds, these would be a log that starts after nine hours, and either has over 1,000 rows a
 * second, or microseconds that all happen to be an 86,400th. */
bool table_counts_days(const table *self, const column *which)
{
    return !which->unit && which->numbers && which->minimum > 32874 && which->maximum < 73051 &&
           (self->options->needs_dates || strstr(which->title.word, "date") ||
            (which->maximum - which->minimum) * 1000 < (double)which->numbers ||
            (which->finer_than_ms && which->on_day_seconds == which->numbers));
}

static bool read_day_count(const table *self, double days, int64_t *time_us)
{
    int64_t wall_us = llround((days - SPREADSHEET_DAY_OF_1970) * 864e5) * MILLISECOND_US;
    calendar_time date = calendar_of(wall_us);
    return resolve(self,
                   (cell_time){.has_date = true,
                               .year = date.year,
                               .month = date.month,
                               .day = date.day,
                               .clock_us = wall_us - time_floor(wall_us, DAY_US)},
                   time_us);
}

/* Unix times show by their size whether they count seconds or a part of one. */
static bool read_count(const column *which, cell_number cell, int64_t *time_us)
{
    const unit *stated = *cell.unit ? unit_find(cell.unit) : which->unit;
    double unit_us = 1e6;
    if (stated && strcmp(stated->base, "s") == 0)
        unit_us *= stated->factor;
    else
        while (fabs(cell.value) * unit_us >= 1e17 && unit_us > 0.01)
            unit_us /= 1000;
    if (fabs(cell.value * unit_us) >= 1e17)
        return false;
    *time_us = llround(cell.value * unit_us);
    return true;
}

bool table_cell_time(const table *self, const csv_row *row, const column *which, bool next_day,
                     int64_t *time_us, error *err)
{
    char text[128];
    const char *date = which->clocks > which->dates ? table_cell(self, row, self->date) : "";
    snprintf(text, sizeof text, "%s%s%s", date, *date ? " " : "", table_cell(self, row, which));
    cell_number number = cell_read_number(text, which->decimal_mark);
    bool is_number = number.kind == HOLDS_NUMBER && which->numbers >= which->dates + which->clocks;
    if (is_number && number.rounded_to && number.rounded_to < 10 && number.value > 1e8)
        return error_set(err,
                         "a spreadsheet has rounded the time to \"%s\"; export the file again, or "
                         "take another column with --map COLUMN=time",
                         text);
    cell_time time;
    bool is_read;
    bool is_compact = strspn(text, "0123456789") == strlen("20240229130500");
    if (is_number && !is_compact)
        is_read = table_counts_days(self, which)
                      ? read_day_count(self, number.value + next_day, time_us)
                      : read_count(which, number, time_us);
    else
        is_read = cell_read_time(text, &time) &&
                  time.has_date == (self->date || which->clocks <= which->dates) &&
                  resolve(self, next_day ? cell_time_next_day(time, self->dates) : time, time_us);
    return is_read || error_set(err,
                                "under \"%s\", expected a time such as 2024-02-29 13:05:00, or "
                                "seconds, got \"%s\"",
                                which->text, text);
}

static bool leave_out(row_reader *self, const csv_row *row, const char *why)
{
    if (self->visitor.warns && self->left_out++ < MAX_WARNINGS)
        log_warning("%s:%zu: the row is left out: %s", self->table->path, row->line, why);
    return true;
}

static bool take_row(void *context, const csv_row *row, error *err)
{
    row_reader *self = context;
    const table *from = self->table;
    if (!table_is_data(from, row))
        return true;
    const char *time = table_cell(from, row, from->time);
    bool is_note = !row->has_separator || !strpbrk(time, "0123456789") || *row->cells[0] == '#';
    int64_t time_us;
    if (is_note)
        return leave_out(self, row, row->has_separator ? "it has no time" : "it has only one cell");
    if (row->count > from->columns.count)
        error_format(err,
                     "%zu cells under a header of %zu; put quotes around one that holds \"%c\"",
                     row->count, from->columns.count, row->separator);
    else if (table_cell_time(from, row, from->time, false, &time_us, err))
        return self->visitor.take(self->visitor.context, row, time_us, err);
    if (from->options->skips_bad_rows)
        return leave_out(self, row, err->text);
    error cause = *err;
    return error_set(err, "%s (--skip-bad-rows leaves such rows out)", cause.text);
}

static bool take_first(void *context, const csv_row *row, error *err)
{
    return !((row_reader *)context)->table->is_headless || take_row(context, row, err);
}

bool table_read(const table *self, table_visitor visitor, error *err)
{
    row_reader reader = {self, visitor};
    csv_reading reading = {self->options->encoding,
                           table_rate_header,
                           "a time column",
                           take_first,
                           take_row,
                           &reader,
                           .may_split_at_spaces = true};
    bool is_read = csv_file_read(self->path, &reading, err);
    if (reader.left_out > MAX_WARNINGS)
        log_warning("%s: %zu rows in all are left out", self->path, reader.left_out);
    return is_read;
}
