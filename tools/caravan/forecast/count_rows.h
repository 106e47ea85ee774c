/* A table of times and counts, as a series in slots of equal length. */
#pragma once

#include "tools/caravan/import/table.h"

enum { COUNT_ROWS_MAX = 2000000 }; /* also of slots, from the first row to the last */

typedef struct {
    int64_t time_us, slot;
    double count; /* NAN for an empty cell */
    size_t line;
} count_row;

/* Starts zeroed. Free `rows.items` whatever the result. */
typedef struct {
    ARRAY(count_row) rows; /* by time. Two share a slot only where clocks change */
    int64_t step_us;       /* divides a day */
} count_rows;

bool count_rows_read(const table *file, count_rows *series, error *err);

/* Of the process's time zone. */
int64_t local_offset_us(int64_t time_us);

/* The column that holds counts, by its title or --map; may be NULL. */
const column *count_column_find(const table *file);
/* NAN for an empty cell. */
bool count_cell_read(const table *file, const csv_row *row, const column *counts, double *count,
                     error *err);
