#include "server/store/registry/change_log.h"

#include "server/store/registry/database.h"

enum { MERGE_REACH_ROWS = 100 };

registry_result registry_log_change(registry *self, const logged_change *change, bool may_merge,
                                    error *err)
{
    sql *db = registry_begin_change(self);
    int64_t last = sql_run(db, "SELECT max(id) FROM changes");
    if (!may_merge ||
        !sql_run(db,
                 "SELECT 1 FROM changes WHERE id > ? AND time_us > ? AND token = ? AND path = ?",
                 sql_int(last - MERGE_REACH_ROWS), sql_int(change->time_us - MINUTE_US),
                 sql_text(change->token), sql_text(change->path)))
        sql_run(db, "INSERT INTO changes VALUES(?, ?, ?, ?, ?, ?, ?)", sql_int(++last),
                sql_int(change->time_us), sql_text(change->person), sql_text(change->token),
                sql_text(change->method), sql_text(change->path), sql_text(change->details));
    sql_run(db, "DELETE FROM changes WHERE id <= ?", sql_int(last - CHANGE_LOG_ROWS));
    return registry_end_note(self, err);
}

registry_result registry_read_changes(registry *self, const change_search *search,
                                      void (*take)(void *context, const logged_change *change),
                                      void *context, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row =
        sql_query(db,
                  "SELECT id, time_us, person, token, method, path, details FROM changes"
                  " WHERE id < ?1 AND time_us >= ?2 AND time_us < ?3"
                  " AND (person = ?4 OR ?4 IS NULL) ORDER BY id DESC LIMIT ?5",
                  sql_int(search->before_id), sql_int(search->from_us), sql_int(search->to_us),
                  sql_text(search->person), sql_uint(search->limit));
    while (sql_next(db, row))
        take(context, &(logged_change){sql_column_int(row, 0), sql_column_int(row, 1),
                                       sql_column_text(row, 2), sql_column_text(row, 3),
                                       sql_column_text(row, 4), sql_column_text(row, 5),
                                       sql_column_text(row, 6)});
    return registry_end_read(self, REGISTRY_OK, err);
}
