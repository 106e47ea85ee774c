#include "server/store/postgres/schema.h"

#include "common/base/memory.h"
#include "server/store/locks.h"
#include "server/store/postgres/translate.h"

/* Frees the script. Gives the first value of its last statement, or 0. */
static bool ask(session *within, char *script, long *answer, error *err)
{
    PGresult *result = session_script(within, script, err);
    *answer = PQntuples(result) > 0 ? strtol(PQgetvalue(result, 0, 0), NULL, 10) : 0;
    PQclear(result);
    free(script);
    return result != NULL;
}

static bool tell(session *within, char *script, error *err)
{
    return ask(within, script, &(long){0}, err);
}

static bool look_for(session *within, const char *store, long *exists, error *err)
{
    return ask(within,
               text_format("SELECT 1 FROM pg_tables WHERE schemaname = 'caravan_%s'"
                           " AND tablename = 'format'",
                           store),
               exists, err);
}

/* citext's operators must be on the path, wherever the extension was put. */
static bool set_path(session *within, const char *store, error *err)
{
    return tell(within,
                text_format("SELECT set_config('search_path', concat_ws(',', 'caravan_%s',"
                            " (SELECT extnamespace::regnamespace FROM pg_extension"
                            " WHERE extname = 'citext')), false)",
                            store),
                err);
}

static bool create_tables(session *within, const char *store, const sql_format *format, error *err)
{
    buffer tables = {0};
    translate_sql(format->schema, &tables);
    bool is_made =
        tell(within,
             text_format("CREATE SCHEMA caravan_%s;"
                         "CREATE SCHEMA IF NOT EXISTS caravan_extensions;"
                         "CREATE EXTENSION IF NOT EXISTS citext SCHEMA caravan_extensions",
                         store),
             err) &&
        set_path(within, store, err) &&
        tell(within,
             text_format("%s; CREATE TABLE format AS SELECT %d AS version", buffer_text(&tables),
                         format->version),
             err);
    buffer_free(&tables);
    return is_made;
}

/* Another process may be at it too. */
static bool create(session *within, const char *store, const sql_format *format, error *err)
{
    long exists = 0;
    return tell(within, text_format("BEGIN; SELECT pg_advisory_xact_lock(%d)", LOCK_SCHEMAS),
                err) &&
           look_for(within, store, &exists, err) &&
           (exists || create_tables(within, store, format, err)) &&
           tell(within, text_copy("COMMIT"), err);
}

/* As in SQLite, all steps or none. */
static bool migrate(session *within, const sql_format *format, error *err)
{
    long found = 0;
    bool ok =
        tell(within, text_format("BEGIN; SELECT pg_advisory_xact_lock(%d)", LOCK_SCHEMAS), err) &&
        ask(within, text_copy("SELECT version FROM format"), &found, err);
    for (long from = found; ok && from > 0 && from < format->version; from++) {
        buffer step = {0};
        translate_sql(format->migrations[from - 1], &step);
        ok = tell(within,
                  text_format("%s; UPDATE format SET version = %ld", buffer_text(&step), from + 1),
                  err);
        buffer_free(&step);
    }
    return ok && tell(within, text_copy("COMMIT"), err);
}

bool schema_enter(session *within, const char *store, const sql_format *format, error *err)
{
    long exists = 0, version = 0;
    if (!look_for(within, store, &exists, err) || !(exists || create(within, store, format, err)) ||
        !set_path(within, store, err) ||
        !ask(within, text_format("SELECT version FROM caravan_%s.format", store), &version, err))
        return false;
    if (version < format->version)
        return migrate(within, format, err);
    return version == format->version ||
           error_set(err, "it has format version %ld, and this program knows up to %d", version,
                     format->version);
}
