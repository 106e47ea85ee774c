#include "server/store/registry/enrolment.h"

#include "server/store/registry/database.h"

#include <string.h>
#include <strings.h>

enum { MAX_VEHICLES = 20000000 };

static bool check_detail(const char *what, const char *text, error *err)
{
    return !text || check_text(what, text, DETAIL_SIZE - 1, err);
}

static bool check_details(const vehicle_details *details, error *err)
{
    for (size_t i = 0; i < details->group_count; i++) {
        const char *group = details->groups[i];
        if (!check_name("group", group, err))
            return false;
        if (strpbrk(group, ",;|"))
            return error_set(err, "group: \"%s\" may not hold , ; or |, which separate groups",
                             group);
    }
    return (!details->name || check_name("name", details->name, err)) &&
           check_detail("plate", details->plate, err) && check_detail("vin", details->vin, err) &&
           check_detail("model", details->model, err);
}

static bool names_group(const vehicle_details *details, const char *group)
{
    for (size_t i = 0; i < details->group_count; i++)
        if (strcasecmp(details->groups[i], group) == 0)
            return true;
    return false;
}

/* Touches only the rows that differ. A group keeps the spelling that it has in the fleet. */
static void write_groups(sql *db, uint32_t vehicle, const vehicle_details *details)
{
    sql_row *row =
        sql_query(db, "SELECT group_name FROM memberships WHERE vehicle = ?", sql_int(vehicle));
    while (sql_next(db, row))
        if (!names_group(details, sql_column_text(row, 0)))
            sql_run(db, "DELETE FROM memberships WHERE vehicle = ? AND group_name = ?",
                    sql_int(vehicle), sql_text(sql_column_text(row, 0)));
    for (size_t i = 0; i < details->group_count; i++)
        sql_run(
            db,
            "INSERT INTO memberships VALUES (?1,"
            "  coalesce((SELECT group_name FROM memberships WHERE group_name = ?2 LIMIT 1), ?2))"
            " ON CONFLICT DO NOTHING",
            sql_int(vehicle), sql_text(details->groups[i]));
}

/* All but the name. Gives whether anything changed. */
static bool write_details(sql *db, uint32_t vehicle, const vehicle_details *details)
{
    int64_t changes_before = sql_total_changes(db);
    sql_run(db,
            "UPDATE vehicles SET plate = coalesce(?2, plate), vin = coalesce(?3, vin),"
            "  model = coalesce(?4, model) WHERE id = ?1 AND (plate != ?2 OR vin != ?3 OR"
            "  model != ?4)",
            sql_int(vehicle), sql_text(details->plate), sql_text(details->vin),
            sql_text(details->model));
    if (details->has_groups)
        write_groups(db, vehicle, details);
    return sql_total_changes(db) != changes_before;
}

static uint32_t id_of(sql *db, const char *name)
{
    return (uint32_t)sql_run(db, "SELECT id FROM vehicles WHERE name = ?", sql_text(name));
}

static void enrol_one(sql *db, enrolment *entry, int64_t now_us)
{
    const char *name = entry->details.name;
    entry->id = id_of(db, name);
    bool is_new = entry->id == 0;
    if (is_new) {
        entry->id = (uint32_t)sql_run(db,
                                      "INSERT INTO vehicles(id, name, enrolled_us)"
                                      " VALUES (" NEXT_KEY("vehicles", "id") ", ?, ?) RETURNING id",
                                      sql_text(name), sql_int(now_us));
        issue_key(db, entry->id, name);
    }
    bool changed = write_details(db, entry->id, &entry->details);
    entry->outcome = is_new ? ENROLLED_CREATED : changed ? ENROLLED_UPDATED : ENROLLED_UNCHANGED;
}

registry_result registry_enrol(registry *self, enrolment *list, size_t count, int64_t now_us,
                               size_t *refused, error *err)
{
    for (*refused = 0; *refused < count; ++*refused)
        if (!check_details(&list[*refused].details, err))
            return REGISTRY_INVALID;
    sql *db = registry_begin_change(self);
    for (size_t i = 0; i < count; i++) {
        enrol_one(db, &list[i], now_us);
        if (list[i].id > MAX_VEHICLES) /* none is ever removed, so ids count them */
            return registry_end_change(
                self,
                refuse(REGISTRY_CONFLICT, err, "a fleet has at most %d vehicles", MAX_VEHICLES),
                err);
    }
    return registry_end_change(self, REGISTRY_OK, err);
}

static registry_result edit(sql *db, uint32_t vehicle, const vehicle_details *details, error *err)
{
    if (details->name) {
        uint32_t holder = id_of(db, details->name);
        if (holder && holder != vehicle)
            return refuse(REGISTRY_CONFLICT, err, "another vehicle is already called \"%s\"",
                          details->name);
        sql_run(db, "UPDATE vehicles SET name = ? WHERE id = ?", sql_text(details->name),
                sql_int(vehicle));
    }
    write_details(db, vehicle, details);
    return REGISTRY_OK;
}

registry_result registry_edit_vehicle(registry *self, uint32_t vehicle,
                                      const vehicle_details *details, error *err)
{
    if (!check_details(details, err))
        return REGISTRY_INVALID;
    return registry_end_change(self, edit(registry_begin_change(self), vehicle, details, err), err);
}
