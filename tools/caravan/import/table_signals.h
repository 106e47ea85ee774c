/* Which signal each column of a table becomes, and the samples of a row. */
#pragma once

#include "common/record/catalog.h"
#include "tools/caravan/import/table.h"

typedef struct {
    const column *column;
    const well_known_signal *known; /* or NULL */
    const unit *from, *to;          /* NULL where values stay as they are */
} signal_column;

typedef struct {
    const table *table;
    ARRAY(signal_column) columns; /* in the catalog's order */
    catalog *catalog;
    size_t unreadable_cells;
} table_signals;

/* Says on standard error what it renames, converts and leaves out. `period_us` is the time between
 * rows, or 0. Free it also where this fails. */
bool table_signals_choose(table_signals *self, const table *from, int64_t period_us, error *err);
void table_signals_free(table_signals *self);

/* Appends. A cell that should be a number and is not gives an invalid sample. */
void table_signals_read(table_signals *self, const csv_row *row, int64_t time_us,
                        sample_list *samples);
