/* The SQL that stores are written in: what SQLite and PostgreSQL share, in SQLite's spelling.
 * SQLite runs it as it stands. For PostgreSQL, postgres/translate.c replaces:
 *
 *     ?, ?3                 $1, $3
 *     LIMIT ?               the same, with no limit if it is negative
 *     INTEGER, REAL, BLOB   bigint, double precision, bytea
 *     TEXT                  text that sorts by its bytes
 *     TEXT COLLATE NOCASE   citext
 *     rowid                 ctid, which names a row only within one statement
 *     WITHOUT ROWID         nothing
 *
 * PostgreSQL must be able to tell each value's type from its first use: write `a = ?1 OR ?1 IS
 * NULL` in that order, or CAST(? AS BIGINT). Its sum() needs that cast too. An upsert names its
 * key, and an old value as `table.column`. Integers are no truth values, and no keys are handed
 * out.
 */
#pragma once

/* Text that differs between the engines. */
#define PER_ENGINE(sqlite, postgres) "/*<*/" sqlite "/*|" postgres ">*/"
#define SQLITE_ONLY(text) PER_ENGINE(text, "")
#define POSTGRES_ONLY(text) PER_ENGINE("", text)

/* In a schema. `statement` sees the deleted row as `old`. */
#define AFTER_DELETE(table, name, statement)                                                       \
    PER_ENGINE("CREATE TRIGGER " name " AFTER DELETE ON " table " BEGIN " statement "; END;",      \
               "CREATE FUNCTION " name "() RETURNS trigger LANGUAGE plpgsql"                       \
               " SET search_path FROM CURRENT AS $$ BEGIN " statement "; RETURN NULL; END $$;"     \
               "CREATE TRIGGER " name " AFTER DELETE ON " table                                    \
               " FOR EACH ROW EXECUTE FUNCTION " name "();")

/* Lower case for ASCII alone, whatever the database's locale. */
#define FOLDED(text) "lower(" text POSTGRES_ONLY(" COLLATE \"C\"") ")"
/* Whether a text has another in it. */
#define CONTAINS(text, part) PER_ENGINE("instr", "strpos") "(" text ", " part ") > 0"
/* Equality under which NULL equals NULL. */
#define SAME " IS NOT DISTINCT FROM "
/* Ends a SELECT of rows to change: passes over those that another writer has in hand. */
#define UNLESS_LOCKED POSTGRES_ONLY(" FOR UPDATE SKIP LOCKED")
