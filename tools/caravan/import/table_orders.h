/* A table of rides, with a row for each: its pick-up, drop-off and fare become business events. */
#pragma once

#include "common/signal/event.h"
#include "tools/caravan/import/table.h"

typedef struct {
    const column *time, *lat, *lon, *zone;
} ride_end;

/* All but the two times may be NULL. */
typedef struct {
    const table *table;
    ride_end pickup, dropoff;
    const column *order, *driver, *amount, *tip, *currency;
} table_orders;

/* Whether the table has a time of pick-up and one of drop-off. */
bool table_orders_find(table_orders *self, const table *from);
/* With a sink of zeros it only checks the row. */
bool table_orders_read(const table_orders *self, const csv_row *row, event_sink events, error *err);
