#include "server/store/registry/sessions.h"

#include "server/store/registry/database.h"

registry_result registry_open_session(registry *self, const char *token, int64_t now_us,
                                      token_secret *session, error *err)
{
    *session = token_secret_new("crs_");
    content_hash hash = hash_bytes(bytes_of_text(session->text));
    content_hash owner = hash_bytes(bytes_of_text(token));
    sql *db = registry_begin_change(self);
    sql_run(db, "DELETE FROM sessions WHERE expires_us <= ?", sql_int(now_us));
    sql_run(db, "INSERT INTO sessions VALUES (?, ?, ?)", sql_blob(hash_view(&hash)),
            sql_blob(hash_view(&owner)), sql_int(now_us + SESSION_LIFE_S * SECOND_US));
    sql_run(db,
            "DELETE FROM sessions WHERE token = ?1 AND hash NOT IN"
            " (SELECT hash FROM sessions WHERE token = ?1 ORDER BY expires_us DESC LIMIT ?2)",
            sql_blob(hash_view(&owner)), sql_int(TOKEN_MAX_SESSIONS));
    return registry_end_change(self, REGISTRY_OK, err);
}

registry_result registry_close_session(registry *self, const char *session, error *err)
{
    content_hash hash = hash_bytes(bytes_of_text(session));
    sql *db = registry_begin_change(self);
    sql_run(db, "DELETE FROM sessions WHERE hash = ?", sql_blob(hash_view(&hash)));
    return registry_end_change(self, REGISTRY_OK, err);
}

registry_result registry_find_session(registry *self, const char *session, token_info *token,
                                      error *err)
{
    content_hash hash = hash_bytes(bytes_of_text(session)), owner;
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, "SELECT token FROM sessions WHERE hash = ? AND expires_us > ?",
                             sql_blob(hash_view(&hash)), sql_int(clock_utc_us()));
    registry_result result = refuse(REGISTRY_NOT_FOUND, err, "the sign-in has ended");
    while (sql_next(db, row))
        if (hash_from(sql_column_bytes(row, 0), &owner))
            result = REGISTRY_OK;
    result = registry_end_read(self, result, err);
    return result == REGISTRY_OK ? registry_find_token_by_hash(self, &owner, token, err) : result;
}
