#include "server/store/registry/database.h"

#include "common/base/memory.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

/* One statement, as each is a round trip to PostgreSQL. No name holds a slash. */
/* clang-format off */
#define SELECT_VEHICLE \
    "SELECT id, name, plate, vin, model, enrolled_us," \
    " (SELECT max(generation) FROM keys WHERE vehicle = id AND state = 1)," \
    " (SELECT max(generation) FROM keys WHERE vehicle = id AND state = 2)," \
    " (SELECT " PER_ENGINE("group_concat", "string_agg") "(group_name, '/')" \
    "  FROM memberships WHERE vehicle = id) FROM vehicles "
/* clang-format on */

static_assert(KEY_CURRENT == 1 && KEY_NEXT == 2, "as in SELECT_VEHICLE");

enum { VEHICLES_AT_ONCE = 256 };

static int by_name(const void *a, const void *b)
{
    return strcasecmp(a, b);
}

static void read_row(sql_row *row, vehicle_info *vehicle)
{
    *vehicle = (vehicle_info){.id = (uint32_t)sql_column_int(row, 0),
                              .enrolled_us = sql_column_int(row, 5),
                              .key_generation = (uint32_t)sql_column_int(row, 6),
                              .next_key_generation = (uint32_t)sql_column_int(row, 7)};
    COPY_COLUMN(vehicle->name, row, 1);
    COPY_COLUMN(vehicle->plate, row, 2);
    COPY_COLUMN(vehicle->vin, row, 3);
    COPY_COLUMN(vehicle->model, row, 4);
    for (const char *rest = sql_column_text(row, 8);
         *rest && vehicle->group_count < VEHICLE_MAX_GROUPS; rest += *rest == '/') {
        size_t length = strcspn(rest, "/");
        snprintf(vehicle->groups[vehicle->group_count++], NAME_SIZE, "%.*s", (int)length, rest);
        rest += length;
    }
    qsort(vehicle->groups, vehicle->group_count, NAME_SIZE, by_name);
}

/* Writes `vehicle` only once the query has ended: that may have borrowed its name. */
static registry_result read_vehicle(sql *db, sql_row *row, vehicle_info *vehicle)
{
    if (!sql_next(db, row))
        return REGISTRY_NOT_FOUND;
    vehicle_info found;
    read_row(row, &found);
    sql_end(row);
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

registry_result registry_walk_vehicles(registry *self, vehicle_taker *take, void *context,
                                       error *err)
{
    vehicle_info *page = memory_new(VEHICLES_AT_ONCE, sizeof *page);
    char after[NAME_SIZE] = "";
    registry_result result = REGISTRY_OK;
    for (size_t count = VEHICLES_AT_ONCE; result == REGISTRY_OK && count == VEHICLES_AT_ONCE;) {
        sql *db = registry_begin_read(self);
        sql_row *row = sql_query(db, SELECT_VEHICLE "WHERE name > ? ORDER BY name LIMIT ?",
                                 sql_text(after), sql_int(VEHICLES_AT_ONCE));
        for (count = 0; sql_next(db, row); count++)
            read_row(row, &page[count]);
        result = registry_end_read(self, REGISTRY_OK, err);
        for (size_t i = 0; i < count; i++)
            take(context, &page[i]);
        memcpy(after, page[VEHICLES_AT_ONCE - 1].name, sizeof after);
    }
    free(page);
    return result;
}

uint32_t registry_count_vehicles(registry *self)
{
    error ignored;
    int64_t count = sql_run(registry_begin_read(self), "SELECT max(id) FROM vehicles");
    registry_end_read(self, REGISTRY_OK, &ignored);
    return (uint32_t)count;
}
