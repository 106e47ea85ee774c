#include "server/store/registry/database.h"

#include <stdio.h>

#define SELECT_VEHICLE "SELECT id, name, plate, vin, model, enrolled_us FROM vehicles "

static uint32_t key_generation(sql *db, uint32_t vehicle, key_state state)
{
    return (uint32_t)sql_run(db, "SELECT generation FROM keys WHERE vehicle = ? AND state = ?",
                             sql_int(vehicle), sql_int(state));
}

/* Writes `vehicle` only once the query has ended: that may have borrowed its name. */
static registry_result read_vehicle(sql *db, sql_row *row, vehicle_info *vehicle)
{
    if (!sql_next(db, row))
        return REGISTRY_NOT_FOUND;
    vehicle_info found = {.id = (uint32_t)sql_column_int(row, 0),
                          .enrolled_us = sql_column_int(row, 5)};
    COPY_COLUMN(found.name, row, 1);
    COPY_COLUMN(found.plate, row, 2);
    COPY_COLUMN(found.vin, row, 3);
    COPY_COLUMN(found.model, row, 4);
    sql_end(row);

    row = sql_query(db, "SELECT group_name FROM memberships WHERE vehicle = ? ORDER BY 1 LIMIT ?",
                    sql_int(found.id), sql_int(VEHICLE_MAX_GROUPS));
    for (; sql_next(db, row); found.group_count++)
        COPY_COLUMN(found.groups[found.group_count], row, 0);
    found.key_generation = key_generation(db, found.id, KEY_CURRENT);
    found.next_key_generation = key_generation(db, found.id, KEY_NEXT);
    *vehicle = found;
    return REGISTRY_OK;
}

registry_result registry_find_vehicle(registry *self, const char *name, vehicle_info *vehicle,
                                      error *err)
{
    error_format(err, "no vehicle is called \"%s\"; \"caravan vehicles\" lists them", name);
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, SELECT_VEHICLE "WHERE name = ?", sql_text(name));
    return registry_end_read(self, read_vehicle(db, row, vehicle), err);
}

registry_result registry_get_vehicle(registry *self, uint32_t id, vehicle_info *vehicle, error *err)
{
    error_format(err, "no vehicle has the id %u", id);
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, SELECT_VEHICLE "WHERE id = ?", sql_int(id));
    return registry_end_read(self, read_vehicle(db, row, vehicle), err);
}

registry_result registry_next_vehicle(registry *self, const char *after, const char *group,
                                      vehicle_info *vehicle, error *err)
{
    error_format(err, "there are no more vehicles");
    sql *db = registry_begin_read(self);
    sql_row *row =
        sql_query(db,
                  SELECT_VEHICLE "WHERE name > ?1 AND (EXISTS (SELECT 1 FROM memberships"
                                 "  WHERE vehicle = id AND group_name = ?2) OR ?2 IS NULL)"
                                 " ORDER BY name LIMIT 1",
                  sql_text(after), sql_text(group));
    return registry_end_read(self, read_vehicle(db, row, vehicle), err);
}

uint32_t registry_count_vehicles(registry *self)
{
    error ignored;
    int64_t count = sql_run(registry_begin_read(self), "SELECT max(id) FROM vehicles");
    registry_end_read(self, REGISTRY_OK, &ignored);
    return (uint32_t)count;
}
