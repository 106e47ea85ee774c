#include "server/store/registry/queries.h"

#include "common/record/message.h"
#include "server/store/registry/database.h"

#include <stdio.h>
#include <string.h>

registry_result registry_put_query(registry *self, const Saved__Query *saved, error *err)
{
    if (!check_name("name", saved->definition->name, err))
        return REGISTRY_INVALID;
    for (size_t i = 0; i < saved->n_groups; i++)
        if (!check_name("group", saved->groups[i], err))
            return REGISTRY_INVALID;
    buffer body = {0};
    message_append(&saved->base, &body);
    sql_run(registry_begin_change(self),
            "INSERT INTO queries VALUES (" NEXT_KEY(
                "queries", "id") ", ?1, ?2)"
                                 " ON CONFLICT(name) DO UPDATE SET body = ?2",
            sql_text(saved->definition->name), sql_blob(buffer_bytes(&body)));
    buffer_free(&body);
    return registry_end_change(self, REGISTRY_OK, err);
}

registry_result registry_delete_query(registry *self, const char *name, error *err)
{
    bool found = sql_run(registry_begin_change(self),
                         "DELETE FROM queries WHERE name = ? RETURNING 1", sql_text(name));
    return registry_end_change(
        self,
        found ? REGISTRY_OK : refuse(REGISTRY_NOT_FOUND, err, "no query is called \"%s\"", name),
        err);
}

registry_result registry_list_queries(registry *self, saved_query_list *queries, error *err)
{
    sql *db = registry_begin_read(self);
    registry_result result = REGISTRY_OK;
    for (sql_row *row = sql_query(db, "SELECT body, name FROM queries ORDER BY id");
         sql_next(db, row);) {
        bytes body = sql_column_bytes(row, 0);
        Saved__Query *saved = saved__query__unpack(NULL, body.size, body.data);
        if (saved)
            array_push(queries, saved);
        if (!saved || !saved->definition)
            result = refuse(REGISTRY_FAILED, err, "the query \"%s\" is damaged in the register",
                            sql_column_text(row, 1));
    }
    return registry_end_read(self, result, err);
}

registry_result registry_last_onboard(registry *self, uint32_t vehicle, onboard_queries *onboard,
                                      error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, "SELECT is_able, queries, verdicts FROM onboard WHERE vehicle = ?",
                             sql_int(vehicle));
    for (*onboard = (onboard_queries){0}; sql_next(db, row);) {
        onboard->is_able = sql_column_int32(row, 0);
        hash_from(sql_column_bytes(row, 1), &onboard->hash);
        bytes verdicts = sql_column_bytes(row, 2);
        for (size_t i = 0; i < MIN(verdicts.size, sizeof onboard->verdicts); i++)
            onboard->verdicts[i] = verdicts.data[i];
    }
    return registry_end_read(self, REGISTRY_OK, err);
}
