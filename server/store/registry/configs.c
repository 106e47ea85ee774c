#include "server/store/registry/configs.h"

#include "server/store/blob_part.h"
#include "server/store/registry/database.h"

#include <stdio.h>

#define SELECT_CONFIG                                                                              \
    "SELECT version, hash, vehicle, group_name, stage, note, author, created_us FROM configs "

static config_version config_in(sql_row *row)
{
    config_version config = {
        .version = (uint32_t)sql_column_int(row, 0),
        .target.vehicle = (uint32_t)sql_column_int(row, 2),
        .stage = (config_stage)CLAMP(sql_column_int32(row, 4), 0, CONFIG_ACTIVE),
        .created_us = sql_column_int(row, 7),
    };
    hash_from(sql_column_bytes(row, 1), &config.hash);
    COPY_COLUMN(config.target.group, row, 3);
    COPY_COLUMN(config.note, row, 5);
    COPY_COLUMN(config.author, row, 6);
    return config;
}

static sql_value vehicle_of(const config_target *target)
{
    return target->vehicle ? sql_int(target->vehicle) : sql_null();
}

static sql_value group_of(const config_target *target)
{
    return sql_text(*target->group ? target->group : NULL);
}

registry_result registry_add_config(registry *self, const config_draft *draft, int64_t now_us,
                                    uint32_t *version, error *err)
{
    if (!check_text("note", draft->note, NOTE_SIZE - 1, err))
        return REGISTRY_INVALID;
    content_hash hash = hash_bytes(draft->items[0]);
    sql *db = registry_begin_change(self);
    *version = (uint32_t)sql_run(
        db,
        "INSERT INTO configs VALUES (" NEXT_KEY(
            "configs", "version") ", ?, ?, ?, ?, ?, ?, ?) RETURNING version",
        sql_blob(hash_view(&hash)), vehicle_of(&draft->target), group_of(&draft->target),
        sql_int(draft->trial_count ? CONFIG_TRIAL : CONFIG_ACTIVE), sql_text(draft->note),
        sql_text(draft->author), sql_int(now_us));
    for (size_t i = 0; i < draft->item_count; i++) {
        hash = hash_bytes(draft->items[i]);
        sql_run(
            db,
            "INSERT INTO items VALUES (" NEXT_KEY("items", "id") ", ?, ?) ON CONFLICT DO NOTHING",
            sql_blob(hash_view(&hash)), sql_blob(draft->items[i]));
        sql_run(db, "INSERT INTO config_items VALUES (?, ?) ON CONFLICT DO NOTHING",
                sql_int(*version), sql_blob(hash_view(&hash)));
    }
    for (size_t i = 0; i < draft->trial_count; i++)
        sql_run(db, "INSERT INTO trials VALUES (?, ?) ON CONFLICT DO NOTHING", sql_int(*version),
                sql_int(draft->trial[i]));
    return registry_end_change(self, REGISTRY_OK, err);
}

static registry_result no_such_version(uint32_t version, error *err)
{
    return refuse(REGISTRY_NOT_FOUND, err,
                  "there is no config version %u; \"caravan config list\" shows them", version);
}

registry_result registry_stage_config(registry *self, uint32_t version, config_stage stage,
                                      error *err)
{
    bool found = sql_run(registry_begin_change(self),
                         "UPDATE configs SET stage = ? WHERE version = ? RETURNING 1",
                         sql_int(stage), sql_int(version));
    return registry_end_change(self, found ? REGISTRY_OK : no_such_version(version, err), err);
}

registry_result registry_clear_configs(registry *self, const config_target *target, error *err)
{
    error_format(err, "no config was pushed to that target; \"caravan config list\" shows them");
    bool found = sql_run(registry_begin_change(self),
                         "UPDATE configs SET stage = ? WHERE vehicle" SAME "? AND group_name" SAME
                         "? RETURNING 1",
                         sql_int(CONFIG_REVERTED), vehicle_of(target), group_of(target));
    return registry_end_change(self, found ? REGISTRY_OK : REGISTRY_NOT_FOUND, err);
}

/* Ends the read. */
static registry_result read_one(registry *self, sql *db, sql_row *row, config_version *config,
                                error *err)
{
    registry_result result = REGISTRY_NOT_FOUND;
    for (; sql_next(db, row); result = REGISTRY_OK)
        *config = config_in(row);
    return registry_end_read(self, result, err);
}

registry_result registry_get_config(registry *self, uint32_t version, config_version *config,
                                    error *err)
{
    no_such_version(version, err);
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, SELECT_CONFIG "WHERE version = ?", sql_int(version));
    return read_one(self, db, row, config, err);
}

registry_result registry_find_config(registry *self, const content_hash *hash,
                                     config_version *config, error *err)
{
    error_format(err, "no config has that hash");
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, SELECT_CONFIG "WHERE hash = ?", sql_blob(hash_view(hash)));
    return read_one(self, db, row, config, err);
}

registry_result registry_wanted_config(registry *self, uint32_t vehicle, config_version *config,
                                       error *err)
{
    error_format(err, "no config is meant for the vehicle");
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(
        db,
        SELECT_CONFIG "WHERE (vehicle = ?1 OR (vehicle IS NULL AND (group_name IS NULL OR"
                      "    group_name IN (SELECT group_name FROM memberships WHERE vehicle = ?1))))"
                      "  AND (stage = ?2 OR (stage = ?3 AND EXISTS (SELECT 1 FROM trials"
                      "    WHERE version = configs.version AND vehicle = ?1)))"
                      " ORDER BY vehicle IS NULL, group_name IS NULL, version DESC LIMIT 1",
        sql_int(vehicle), sql_int(CONFIG_ACTIVE), sql_int(CONFIG_TRIAL));
    return read_one(self, db, row, config, err);
}

registry_result registry_list_configs(registry *self, config_list *configs, error *err)
{
    sql *db = registry_begin_read(self);
    for (sql_row *row = sql_query(db, SELECT_CONFIG "ORDER BY version"); sql_next(db, row);)
        array_push(configs, config_in(row));
    return registry_end_read(self, REGISTRY_OK, err);
}

registry_result registry_read_item(registry *self, uint32_t version, const content_hash *hash,
                                   uint32_t offset, size_t max_size, buffer *part,
                                   uint32_t *whole_size, error *err)
{
    sql *db = registry_begin_read(self);
    int64_t id = sql_run(db,
                         "SELECT id FROM config_items JOIN items USING (hash) WHERE "
                         "version = ? AND hash = ?",
                         sql_int(version), sql_blob(hash_view(hash)));
    static const blob_column DATA = BLOB_COLUMN("items", "data");
    size_t size = 0;
    registry_result result = REGISTRY_OK;
    if (!id)
        result = refuse(REGISTRY_NOT_FOUND, err, "version %u has no such item", version);
    else if (!blob_read_part(db, &DATA, id, offset, max_size, part, &size))
        result = refuse(REGISTRY_FAILED, err, "cannot read an item of version %u", version);
    else
        *whole_size = (uint32_t)size;
    return registry_end_read(self, result, err);
}
