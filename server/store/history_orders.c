#include "server/store/history_orders.h"

#include "server/store/history_db.h"

void history_read_orders(history *self, int64_t from_us, int64_t to_us,
                         void (*take)(void *context, int64_t time_us, bytes body), void *context)
{
    sql_row *row = sql_query(self->db,
                             "SELECT start_us, body FROM outputs WHERE type = 'order'"
                             " AND start_us >= ? AND start_us < ? AND body IS NOT NULL",
                             sql_int(from_us), sql_int(to_us));
    while (sql_next(self->db, row))
        take(context, sql_column_int(row, 0), sql_column_bytes(row, 1));
}
