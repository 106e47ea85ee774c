#include "server/store/registry/drivers.h"

#include "server/store/registry/database.h"
#include "server/store/registry/tokens.h"

#include <stdio.h>
#include <string.h>

#define SELECT_DRIVER "SELECT name, contact, note FROM drivers "
#define SELECT_ASSIGNMENT "SELECT vehicle, from_us, to_us, driver FROM assignments "

static driver_info driver_in(sql_row *row)
{
    driver_info driver;
    COPY_COLUMN(driver.name, row, 0);
    COPY_COLUMN(driver.contact, row, 1);
    COPY_COLUMN(driver.note, row, 2);
    return driver;
}

static bool add_driver(sql *db, const char *name, error *err)
{
    if (!check_name("driver", name, err))
        return false;
    bool may_be_full = sql_run(db,
                               "INSERT INTO drivers(id, name) VALUES(" NEXT_KEY(
                                   "drivers", "id") ", ?) ON CONFLICT DO NOTHING RETURNING id",
                               sql_text(name)) > MAX_DRIVERS;
    return !may_be_full || sql_run(db, "SELECT count(*) FROM drivers") <= MAX_DRIVERS ||
           error_set(err, "there are %d drivers, which is the limit", MAX_DRIVERS);
}

registry_result registry_put_driver(registry *self, const char *name, const char *contact,
                                    const char *note, error *err)
{
    if ((contact && !check_text("contact", contact, DETAIL_SIZE - 1, err)) ||
        (note && !check_text("note", note, DETAIL_SIZE - 1, err)))
        return REGISTRY_INVALID;
    sql *db = registry_begin_change(self);
    bool is_added = add_driver(db, name, err);
    sql_run(db,
            "UPDATE drivers SET contact = coalesce(?, contact), note = coalesce(?, note)"
            " WHERE name = ?",
            sql_text(contact), sql_text(note), sql_text(name));
    return registry_end_change(self, is_added ? REGISTRY_OK : REGISTRY_INVALID, err);
}

registry_result registry_find_driver(registry *self, const char *name, driver_info *driver,
                                     error *err)
{
    sql *db = registry_begin_read(self);
    registry_result result = refuse(REGISTRY_NOT_FOUND, err, "no driver is called \"%s\"", name);
    for (sql_row *row = sql_query(db, SELECT_DRIVER "WHERE name = ?", sql_text(name));
         sql_next(db, row); result = REGISTRY_OK)
        *driver = driver_in(row);
    return registry_end_read(self, result, err);
}

registry_result registry_list_drivers(registry *self, const char *after, size_t limit,
                                      driver_list *drivers, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, SELECT_DRIVER "WHERE name > ? ORDER BY name LIMIT ?",
                             sql_text(after), sql_uint(limit));
    while (sql_next(db, row))
        array_push(drivers, driver_in(row));
    return registry_end_read(self, REGISTRY_OK, err);
}

/* Of those that start before a time, only the last can reach it. */
#define LAST_BEFORE(time)                                                                          \
    "vehicle = ?1 AND from_us = (SELECT max(from_us) FROM assignments"                             \
    " WHERE vehicle = ?1 AND from_us < " time ") AND to_us > " time

static void assign(sql *db, const assignment *next)
{
    sql_value vehicle = sql_int(next->vehicle), from = sql_int(next->from_us),
              to = sql_int(next->to_us);
    sql_run(db,
            "INSERT INTO assignments SELECT vehicle, ?2, to_us, driver FROM assignments"
            " WHERE " LAST_BEFORE("?2"),
            vehicle, to);
    sql_run(db, "UPDATE assignments SET to_us = ?2 WHERE " LAST_BEFORE("?2"), vehicle, from);
    sql_run(db, "DELETE FROM assignments WHERE vehicle = ? AND from_us >= ? AND from_us < ?",
            vehicle, from, to);
    sql_run(db, "INSERT INTO assignments SELECT ?, ?, ?, name FROM drivers WHERE name = ?", vehicle,
            from, to, sql_text(next->driver));
}

registry_result registry_assign(registry *self, const assignment *list, size_t count,
                                driver_list *added, size_t *refused, error *err)
{
    sql *db = registry_begin_change(self);
    for (*refused = 0; *refused < count; ++*refused) {
        const assignment *next = &list[*refused];
        if (next->to_us <= next->from_us)
            return registry_end_change(
                self, refuse(REGISTRY_INVALID, err, "it does not end after it starts"), err);
        if (*next->driver &&
            !sql_run(db, "SELECT 1 FROM drivers WHERE name = ?", sql_text(next->driver))) {
            if (!add_driver(db, next->driver, err))
                return registry_end_change(self, REGISTRY_INVALID, err);
            array_push(added, (driver_info){0});
            memcpy(added->items[added->count - 1].name, next->driver, NAME_SIZE);
        }
        assign(db, next);
    }
    return registry_end_change(self, REGISTRY_OK, err);
}

static assignment assignment_in(sql_row *row)
{
    assignment found = {(uint32_t)sql_column_int(row, 0), sql_column_int(row, 1),
                        sql_column_int(row, 2)};
    COPY_COLUMN(found.driver, row, 3);
    return found;
}

#define OVERLAPPING " to_us > ?3 AND from_us < ?4 ORDER BY vehicle, from_us LIMIT ?5"

registry_result registry_list_assignments(registry *self, const assignment *like, size_t limit,
                                          assignment_list *found, error *err)
{
    sql *db = registry_begin_read(self);
    const char *text = *like->driver ? SELECT_ASSIGNMENT
                           "WHERE driver = ?2 AND (vehicle = ?1 OR ?1 = 0) AND" OVERLAPPING
                       : like->vehicle ? SELECT_ASSIGNMENT "WHERE vehicle = ?1 AND" OVERLAPPING
                                       : SELECT_ASSIGNMENT "WHERE" OVERLAPPING;
    sql_row *row = sql_query(db, text, sql_int(like->vehicle), sql_text(like->driver),
                             sql_int(like->from_us), sql_int(like->to_us), sql_uint(limit));
    while (sql_next(db, row))
        array_push(found, assignment_in(row));
    return registry_end_read(self, REGISTRY_OK, err);
}

registry_result registry_assignment_at(registry *self, uint32_t vehicle, int64_t time_us,
                                       assignment *found, error *err)
{
    sql *db = registry_begin_read(self);
    *found = (assignment){vehicle, time_us, OPEN_END_US};
    sql_row *row =
        sql_query(db,
                  SELECT_ASSIGNMENT
                  "WHERE vehicle = ?1 AND to_us > ?2 AND from_us >= coalesce("
                  "(SELECT max(from_us) FROM assignments WHERE vehicle = ?1 AND from_us <= ?2), ?2)"
                  " ORDER BY from_us LIMIT 1",
                  sql_int(vehicle), sql_int(time_us));
    while (sql_next(db, row)) {
        assignment next = assignment_in(row);
        if (next.from_us <= time_us)
            *found = next;
        else
            found->to_us = next.from_us;
    }
    return registry_end_read(self, REGISTRY_OK, err);
}

registry_result registry_search_assignments(registry *self, const char *part, int64_t time_us,
                                            vehicle_set *found, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row =
        sql_query(db,
                  "SELECT vehicle FROM assignments WHERE from_us <= ?2 AND to_us > ?2 AND driver IN"
                  " (SELECT name FROM drivers WHERE " CONTAINS(FOLDED("name"), FOLDED("?1")) ")",
                  sql_text(part), sql_int(time_us));
    while (sql_next(db, row))
        vehicle_set_add(found, (uint32_t)sql_column_int(row, 0));
    return registry_end_read(self, REGISTRY_OK, err);
}

registry_result registry_begin_erasure(registry *self, const char *name,
                                       const assignment_list *periods, error *err)
{
    sql *db = registry_begin_change(self);
    sql_value driver = sql_text(name);
    for (size_t i = 0; i < periods->count; i++) {
        const assignment *at = &periods->items[i];
        sql_run(db, "INSERT INTO erasures VALUES(?, ?, ?, ?) ON CONFLICT DO NOTHING", driver,
                sql_int(at->vehicle), sql_int(at->from_us), sql_int(at->to_us));
    }
    sql_run(db, "DELETE FROM assignments WHERE driver = ?", driver);
    sql_run(db, "DELETE FROM tokens WHERE person = ? AND role = ?", driver, sql_int(ROLE_DRIVER));
    return registry_end_change(self, REGISTRY_OK, err);
}

registry_result registry_list_erasure(registry *self, const char *name, assignment_list *periods,
                                      error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(
        db, "SELECT vehicle, from_us, to_us, '' FROM erasures WHERE driver = ? ORDER BY 1, 2, 3",
        sql_text(name));
    while (sql_next(db, row))
        array_push(periods, assignment_in(row));
    return registry_end_read(self, REGISTRY_OK, err);
}

registry_result registry_end_erasure(registry *self, const char *name, error *err)
{
    sql *db = registry_begin_change(self);
    sql_value driver = sql_text(name);
    sql_run(db, "DELETE FROM erasures WHERE driver = ?", driver);
    sql_run(db, "DELETE FROM assignments WHERE driver = ?", driver);
    sql_run(db, "DELETE FROM drivers WHERE name = ?", driver);
    sql_run(db,
            "UPDATE changes SET details = '{}' WHERE " CONTAINS(
                FOLDED("details"), FOLDED(PER_ENGINE("json_quote(?)", "to_json(?::text)::text"))),
            driver);
    registry_result result = registry_end_change(self, REGISTRY_OK, err);
    return result == REGISTRY_OK ? registry_scrub(self, err) : result;
}
