#include "server/store/demand.h"

#include "common/base/memory.h"
#include "server/store/formats.h"
#include "server/store/location.h"
#include "server/store/locks.h"

struct demand_store {
    sql *db;
};

const sql_format DEMAND_FORMAT = {
    .name = "demand store",
    .application_id = 0x43525644, /* CRVD */
    .version = 1,
    .schema = "CREATE TABLE orders(time_us INTEGER, zone TEXT COLLATE NOCASE, lat REAL, lon REAL, "
              "id TEXT,"
              "  count INTEGER NOT NULL,"
              "  PRIMARY KEY(time_us, zone, lat, lon, id)) WITHOUT ROWID;"
              "CREATE TABLE prices(zone INTEGER PRIMARY KEY, multiplier REAL NOT NULL,"
              "  time_us INTEGER NOT NULL);",
    .pragmas = "PRAGMA secure_delete = ON",
};

demand_store *demand_store_open(const char *location, error *err)
{
    demand_store opened = {location_open(location, "demand", &DEMAND_FORMAT, err)};
    return opened.db ? memory_copy(&opened, sizeof opened) : NULL;
}

void demand_store_close(demand_store *self)
{
    sql_close(self->db);
    free(self);
}

static void begin_change(demand_store *self)
{
    sql_begin(self->db);
    lock_alone(self->db, LOCK_DEMAND);
}

bool demand_store_add(demand_store *self, const added_order *orders, size_t count,
                      int64_t oldest_us, error *err)
{
    begin_change(self);
    for (const added_order *at = orders; at < orders + count; at++)
        sql_run(self->db,
                "INSERT INTO orders VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
                " ON CONFLICT(time_us, zone, lat, lon, id) DO UPDATE SET count = ?6",
                sql_int(at->time_us), sql_text(at->zone), sql_real(at->place.latitude),
                sql_real(at->place.longitude), sql_text(at->id), sql_int(at->count));
    sql_run(self->db, "DELETE FROM orders WHERE time_us < ?", sql_int(oldest_us));
    return sql_commit(self->db, err);
}

bool demand_store_remove(demand_store *self, int64_t from_us, int64_t to_us, int64_t *removed,
                         error *err)
{
    begin_change(self);
    *removed = sql_run(self->db,
                       "SELECT CAST(sum(count) AS BIGINT) FROM orders"
                       " WHERE time_us >= ? AND time_us < ?",
                       sql_int(from_us), sql_int(to_us));
    sql_run(self->db, "DELETE FROM orders WHERE time_us >= ? AND time_us < ?", sql_int(from_us),
            sql_int(to_us));
    return sql_commit(self->db, err);
}

bool demand_store_read(demand_store *self, int64_t from_us, int64_t to_us,
                       void (*take)(void *context, const added_order *order), void *context,
                       error *err)
{
    sql_row *row = sql_query(
        self->db,
        "SELECT time_us, zone, lat, lon, count FROM orders WHERE time_us >= ? AND time_us < ?"
        " ORDER BY time_us, zone, lat, lon, id",
        sql_int(from_us), sql_int(to_us));
    while (sql_next(self->db, row))
        take(context, &(added_order){sql_column_int(row, 0),
                                     sql_column_text(row, 1),
                                     {sql_column_real(row, 2), sql_column_real(row, 3)},
                                     .count = sql_column_int(row, 4)});
    return sql_check(self->db, err);
}

bool demand_store_put_prices(demand_store *self, const kept_price *prices, size_t count, error *err)
{
    begin_change(self);
    sql_run(self->db, "DELETE FROM prices");
    for (const kept_price *at = prices; at < prices + count; at++)
        sql_run(self->db, "INSERT INTO prices VALUES (?, ?, ?)", sql_uint(at->zone_key),
                sql_real(at->multiplier), sql_int(at->time_us));
    return sql_commit(self->db, err);
}

bool demand_store_get_prices(demand_store *self, kept_price *prices, size_t count, error *err)
{
    for (kept_price *at = prices; at < prices + count; at++) {
        sql_row *row = sql_query(self->db, "SELECT multiplier, time_us FROM prices WHERE zone = ?",
                                 sql_uint(at->zone_key));
        while (sql_next(self->db, row))
            *at = (kept_price){at->zone_key, sql_column_real(row, 0), sql_column_int(row, 1)};
    }
    return sql_check(self->db, err);
}
