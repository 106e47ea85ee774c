#include "server/store/registry/fences.h"

#include "common/geo/fence.h"
#include "common/record/message.h"
#include "server/apps/fences/rules.h"
#include "server/store/registry/database.h"

#include <stdio.h>

static registry_result check_limits(sql *db, error *err)
{
    if (sql_run(db, "SELECT count(*) FROM fences") > REGISTRY_MAX_FENCES ||
        sql_run(db, "SELECT CAST(sum(points) AS BIGINT) FROM fences") > REGISTRY_MAX_FENCE_POINTS)
        return refuse(REGISTRY_CONFLICT, err,
                      "a server has at most %d fences, with %d points in all", REGISTRY_MAX_FENCES,
                      REGISTRY_MAX_FENCE_POINTS);
    if (sql_run(db, "SELECT CAST(sum(is_zone) AS BIGINT) FROM fences") > REGISTRY_MAX_ZONES)
        return refuse(REGISTRY_CONFLICT, err, "a server has at most %d zones", REGISTRY_MAX_ZONES);
    return REGISTRY_OK;
}

registry_result registry_put_fences(registry *self, Saved__Fence *const *fences, size_t count,
                                    int64_t now_us, error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!check_text("a fence's name", fences[i]->outline->name, EXPRESSION_MAX_NAME, err))
            return REGISTRY_INVALID;
    sql *db = registry_begin_change(self);
    buffer body = {0};
    for (size_t i = 0; i < count; i++) {
        const Saved__Fence *saved = fences[i];
        buffer_clear(&body);
        message_append(&saved->base, &body);
        sql_run(db,
                "INSERT INTO fences VALUES (?, ?, ?, ?, ?) ON CONFLICT(name) DO UPDATE"
                " SET name = ?1, points = ?2, is_zone = ?3, changed_us = ?4, body = ?5",
                sql_text(saved->outline->name), sql_uint(fence_count_points(saved->outline)),
                sql_int(saved->n_rules > RULE_ZONE && saved->rules[RULE_ZONE] == 1),
                sql_int(now_us), sql_blob(buffer_bytes(&body)));
    }
    buffer_free(&body);
    return registry_end_change(self, check_limits(db, err), err);
}

static registry_result lack_fence(const char *name, error *err)
{
    return refuse(REGISTRY_NOT_FOUND, err, "no fence is called \"%s\"", name);
}

registry_result registry_delete_fence(registry *self, const char *name, error *err)
{
    bool found = sql_run(registry_begin_change(self),
                         "DELETE FROM fences WHERE name = ? RETURNING 1", sql_text(name));
    return registry_end_change(self, found ? REGISTRY_OK : lack_fence(name, err), err);
}

registry_result registry_get_fence(registry *self, const char *name, Saved__Fence **saved,
                                   error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, "SELECT body FROM fences WHERE name = ?", sql_text(name));
    registry_result result = lack_fence(name, err);
    for (*saved = NULL; sql_next(db, row);) {
        bytes packed = sql_column_bytes(row, 0);
        *saved = saved__fence__unpack(NULL, packed.size, packed.data);
        result = *saved && (*saved)->outline
                     ? REGISTRY_OK
                     : refuse(REGISTRY_FAILED, err, "the fence \"%s\" is damaged", name);
    }
    result = registry_end_read(self, result, err);
    if (result != REGISTRY_OK) {
        saved__fence__free_unpacked(*saved, NULL);
        *saved = NULL;
    }
    return result;
}

registry_result registry_list_fences(registry *self, fence_info_list *fences, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, "SELECT name, changed_us FROM fences ORDER BY name");
    while (sql_next(db, row)) {
        fence_info info = {.changed_us = sql_column_int(row, 1)};
        COPY_COLUMN(info.name, row, 0);
        array_push(fences, info);
    }
    return registry_end_read(self, REGISTRY_OK, err);
}
