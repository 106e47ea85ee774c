/* Lists on standard output: a table on a terminal, CSV in a pipe, or JSON.
 *
 * Text stays text. A table shows control characters as '?'. In CSV, text that a spreadsheet would
 * run as a formula gets an apostrophe before it.
 */
#pragma once

#include "common/base/buffer.h"

#include <jansson.h>

typedef enum { LISTING_TABLE, LISTING_CSV, LISTING_JSON } listing_format;

/* A row for a command's options; `where` is a const char **. */
#define LISTING_OPTION(where)                                                                      \
    {                                                                                              \
        "format", "FORMAT", "table, csv or json (a table on a terminal, else CSV)", .text = where  \
    }

/* For a command that lists times, and does not have the server spell them. */
#define LISTING_TIME_OPTION(where)                                                                 \
    {                                                                                              \
        "time", "unix|iso", "how times are written; unix by default", .text = where                \
    }

/* Holds for the rest of the process. `text` is that option's value, or NULL. */
bool listing_choose_times(const char *text, error *err);

/* `text` is the value of --format, or NULL. */
bool listing_choose(const char *text, listing_format *format, error *err);

typedef enum {
    CELL_PLAIN, /* text, a number, true or false, or a list of those */
    CELL_TIME,  /* Unix seconds; a table shows the date */
    CELL_BYTES, /* a table shows kB, MB and so on */
} cell_kind;

typedef struct {
    const char *title;
    const char *key; /* in a row's object, with dots between levels; NULL is the title */
    cell_kind kind;
} listing_column;

/* `rows` is an array of objects, which JSON shows whole. `columns` ends with an empty row. */
void listing_print(listing_format format, const listing_column *columns, const json_t *rows);
/* One object, as a line for each value in it, at any depth: "link.address". Keys that name a time
 * or bytes are shown as such. */
void listing_print_fields(listing_format format, const json_t *object);
