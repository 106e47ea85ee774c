#include "server/store/registry/settings.h"

#include "server/store/registry/database.h"

#include <math.h>
#include <stdio.h>

registry_result registry_put_settings(registry *self, const setting_row *rows, size_t count,
                                      error *err)
{
    sql *db = registry_begin_change(self);
    for (const setting_row *row = rows; row < rows + count; row++) {
        sql_value name = sql_text(row->name), vehicle = sql_int(row->target.vehicle),
                  group = sql_text(row->target.group);
        sql_run(db,
                "DELETE FROM settings WHERE name = ? AND vehicle = ? AND group_name = ?"
                " AND from_us >= ?",
                name, vehicle, group, sql_int(isnan(row->value) ? SINCE_EVER_US : row->from_us));
        if (!isnan(row->value))
            sql_run(db, "INSERT INTO settings VALUES(?, ?, ?, ?, ?)", name, vehicle, group,
                    sql_int(row->from_us), sql_real(row->value));
    }
    registry_result result = REGISTRY_OK;
    if (sql_run(db, "SELECT count(*) FROM settings") > MAX_SETTING_ROWS)
        result =
            refuse(REGISTRY_CONFLICT, err,
                   "%d values are set, which is the limit; set them by group", MAX_SETTING_ROWS);
    return registry_end_change(self, result, err);
}

registry_result registry_list_settings(registry *self, setting_rows *rows, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, "SELECT name, vehicle, group_name, from_us, value"
                                 " FROM settings ORDER BY 1, 2, 3, 4");
    while (sql_next(db, row)) {
        setting_row next = {.target.vehicle = (uint32_t)sql_column_int(row, 1),
                            .from_us = sql_column_int(row, 3),
                            .value = sql_column_real(row, 4)};
        COPY_COLUMN(next.name, row, 0);
        COPY_COLUMN(next.target.group, row, 2);
        array_push(rows, next);
    }
    return registry_end_read(self, REGISTRY_OK, err);
}
