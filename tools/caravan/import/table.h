/* A CSV file of readings: what its columns mean, and its rows.
 *
 * table_open reads the whole file once to learn how it spells numbers and dates, and refuses what
 * it would have to guess. table_read then gives the rows, as often as it is asked.
 */
#pragma once

#include "common/cli/options.h"
#include "tools/caravan/csv_file.h"
#include "tools/caravan/import/cell_number.h"
#include "tools/caravan/import/cell_time.h"
#include "tools/caravan/import/column_title.h"

enum { TABLE_MAX_COLUMNS = 4096 };

/* What the user said; all may be zero. */
typedef struct {
    word_list maps;      /* COLUMN=SIGNAL[:UNIT] */
    const char *columns; /* the titles of a file that has none, with commas between */
    const char *encoding;
    const char *time_titles; /* as title_rank_among takes them, in place of the usual ones */
    date_order dates;
    char decimal_mark;
    bool has_zone; /* TZ is the file's zone, whatever other columns say */
    bool skips_bad_rows;
    bool needs_dates; /* its times cannot be a logger's seconds since the start */
} table_options;

typedef struct {
    char *text;
    column_title title;
    char *mapped;     /* what --map calls it, or NULL */
    const unit *unit; /* by --map, the title, or a row of units */
    char *cell_unit;  /* the first that a value has behind it, or NULL */
    char decimal_mark;

    /* What its cells hold. */
    size_t numbers, texts, dates, clocks, unix_times, beyond_180;
    size_t fractions, finer_than_ms; /* among the numbers */
    size_t on_day_seconds;           /* numbers that are whole seconds, if they count days */
    double minimum, maximum;
    size_t proofs[2]; /* of a decimal point, and of a comma */
    size_t ambiguous_line;
    char *ambiguous;
    date_evidence order;
} column;

typedef struct {
    const char *path;
    const table_options *options;
    ARRAY(column) columns;
    size_t row_count;
    char separator;
    bool is_headless;
    size_t units_line; /* of a row of units under the header, or 0 */
    cell_time zoned;   /* the first time that names its zone, in any column */

    /* Each may be NULL but `time`. `date` is there where `time` has only the time of day. */
    const column *time, *date, *vehicle;
    date_order dates;
    bool lacks_times; /* why it did not open: it is some other kind of file */
} table;

/* Borrows `path` and `options`. Close it also where this fails. */
bool table_open(table *self, const char *path, const table_options *options, error *err);
void table_close(table *self);

typedef struct {
    bool (*take)(void *context, const csv_row *row, int64_t time_us, error *err);
    void *context;
    bool warns; /* of the rows that it leaves out */
} table_visitor;

bool table_read(const table *self, table_visitor visitor, error *err);

/* "" where `which` is NULL, or the row is short. */
const char *table_cell(const table *self, const csv_row *row, const column *which);
/* Whether its numbers are a spreadsheet's days since 1900. */
bool table_counts_days(const table *self, const column *which);
/* With `next_day`, the same time of day one date later. */
bool table_cell_time(const table *self, const csv_row *row, const column *which, bool next_day,
                     int64_t *time_us, error *err);
/* The column that --map gives that role, else the one whose title is first among `titles`. */
const column *table_find(const table *self, const char *role, const char *titles);
/* Refuses a column in which "1.234" might mean either. */
bool table_check_numbers(const table *self, const column *which, error *err);

/* For table.c and table_rows.c. */
int table_rate_header(void *context, const csv_row *row);
bool table_is_data(const table *self, const csv_row *row);
