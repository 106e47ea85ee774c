/* Reads a table as people and spreadsheets save it: cells split by comma, semicolon, tab or bar,
 * with any line ends, a title above the header, and empty rows. Memory does not grow with the file.
 */
#pragma once

#include "common/base/error.h"

#include <stddef.h>

enum { CSV_MAX_ROW_SIZE = 1 << 20, CSV_MAX_TITLE_LINES = 100 };

/* Cells are UTF-8 without the spaces around them. Empty ones at the row's end are left out. */
typedef struct {
    const char *const *cells;
    size_t count;
    size_t line;
    char separator;
    bool has_separator; /* without one, it may be a note below the table */
} csv_row;

typedef struct {
    const char *encoding; /* the value of --encoding; NULL for UTF-8 */
    /* How much a row looks like the header; 0 for not at all. The first of the best is taken. */
    int (*rate_header)(void *context, const csv_row *row);
    const char *header_needs; /* for the error: "a column called \"name\"" */
    /* Their errors get the file and line put before them. */
    bool (*take_header)(void *context, const csv_row *row, error *err);
    bool (*take_row)(void *context, const csv_row *row, error *err);
    void *context;
    bool may_split_at_spaces; /* runs of them, where the header rates best so */
} csv_reading;

/* "-" is standard input. */
bool csv_file_read(const char *path, const csv_reading *reading, error *err);
