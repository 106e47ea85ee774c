/* Writes each batch in one transaction. A row's key is its item's id, and only a higher revision
 * replaces it, so whatever comes twice is stored once.
 */
#include "server/sink/target.h"

#include <poll.h>
#include <postgresql/libpq-fe.h>
#include <stdio.h>
#include <string.h>

/* Sinks that share a schema take turns, since two upserts of the same rows can deadlock. The server
 * gives up when we do: it would not notice for hours that a cut-off sink has gone. */
#define BEGIN                                                                                      \
    "BEGIN; SET LOCAL statement_timeout = '30s';"                                                  \
    " SET LOCAL idle_in_transaction_session_timeout = '30s';"                                      \
    " SET LOCAL synchronous_commit = on; SET LOCAL jit = off;"                                     \
    " SELECT pg_advisory_xact_lock(hashtext('caravan'))"
_Static_assert(SEND_PATIENCE_S == 30, "BEGIN gives the server the same patience");

static const char TABLES[] =
    "CREATE TABLE IF NOT EXISTS samples(vehicle text NOT NULL, time timestamptz NOT NULL,"
    "  signal text NOT NULL, value double precision, quality text NOT NULL, unit text, label text,"
    "  interface text, sender smallint, id text COLLATE \"C\" NOT NULL, revision integer NOT NULL,"
    "  retracted boolean NOT NULL, PRIMARY KEY(time, id));"
    "CREATE INDEX IF NOT EXISTS samples_by_signal ON samples(vehicle, signal, time);"
    "CREATE TABLE IF NOT EXISTS events(vehicle text NOT NULL, time timestamptz NOT NULL,"
    "  type text, fields jsonb, id text COLLATE \"C\" PRIMARY KEY, revision integer NOT NULL,"
    "  retracted boolean NOT NULL);"
    "CREATE INDEX IF NOT EXISTS events_by_vehicle ON events(vehicle, time);"
    "CREATE TABLE IF NOT EXISTS items(vehicle text NOT NULL, time timestamptz, kind text NOT NULL,"
    "  item jsonb NOT NULL, id text COLLATE \"C\" NOT NULL, revision integer NOT NULL,"
    "  retracted boolean NOT NULL, PRIMARY KEY(kind, id));"
    "CREATE INDEX IF NOT EXISTS items_by_vehicle ON items(vehicle, kind, time);";

static const char POSITIONS[] =
    "CREATE TABLE IF NOT EXISTS positions(vehicle text NOT NULL, time timestamptz NOT NULL,"
    "  position geography(Point, 4326) NOT NULL, PRIMARY KEY(vehicle, time));"
    "CREATE INDEX IF NOT EXISTS positions_by_place ON positions USING gist(position);";

#define SAMPLE_ROWS                                                                                \
    "json_to_recordset($1::json) AS s(vehicle text, time float8, signal text, value float8,"       \
    "  quality text, unit text, label text, interface text, sender smallint, id text,"             \
    "  revision integer, retracted boolean)"
#define IF_REVISED                                                                                 \
    "revision = excluded.revision, retracted = excluded.retracted"                                 \
    " WHERE excluded.revision > known.revision"

static const char PUT_SAMPLES[] =
    "INSERT INTO samples AS known SELECT DISTINCT ON (s.time, id) vehicle, to_timestamp(time),"
    "  signal, value, quality, unit, label, interface, sender, id, revision, retracted"
    " FROM " SAMPLE_ROWS " ORDER BY s.time, id, revision DESC ON CONFLICT (time, id) DO UPDATE"
    " SET value = excluded.value, quality = excluded.quality, label = excluded.label, " IF_REVISED;

/* The two may come in different frames, and under a dead band one may stay silent. */
#define LATEST(signal, name)                                                                       \
    " LEFT JOIN LATERAL (SELECT CASE quality WHEN 'measured' THEN value END AS degrees"            \
    "  FROM samples WHERE vehicle = fix.vehicle AND signal = " signal " AND quality <> 'filled'"   \
    "  AND NOT retracted AND time BETWEEN fix.time - interval '5 minutes' AND fix.time"            \
    "  ORDER BY time DESC, quality LIMIT 1) AS " name " ON true"

/* clang-format off */
static const char PUT_POSITIONS[] =
    "WITH fixes AS (SELECT fix.*, lat.degrees AS lat, lon.degrees AS lon,"
    "  coalesce(abs(lat.degrees) <= 90 AND abs(lon.degrees) <= 180, false) AS is_good"
    "  FROM (SELECT DISTINCT vehicle, to_timestamp(time) AS time FROM " SAMPLE_ROWS
    "    WHERE quality <> 'filled') AS fix" LATEST("$2", "lat") LATEST("$3", "lon") "),"
    " spoilt AS (DELETE FROM positions USING fixes WHERE NOT is_good"
    "  AND positions.vehicle = fixes.vehicle AND positions.time = fixes.time)"
    " INSERT INTO positions SELECT vehicle, time, ST_SetSRID(ST_MakePoint(lon, lat), 4326)"
    " FROM fixes WHERE is_good"
    " ON CONFLICT (vehicle, time) DO UPDATE SET position = excluded.position";
/* clang-format on */

#define NOTE_ROWS                                                                                  \
    "jsonb_array_elements($1::jsonb) AS item, jsonb_to_record(item) AS n(vehicle text,"            \
    "  time float8, \"from\" float8, kind text, type text, fields jsonb, id text,"                 \
    "  revision integer, retracted boolean)"

static const char PUT_EVENTS[] =
    "INSERT INTO events AS known SELECT DISTINCT ON (id) vehicle, to_timestamp(time), type, fields,"
    "  id, revision, retracted FROM " NOTE_ROWS " ORDER BY id, revision DESC ON CONFLICT (id)"
    " DO UPDATE SET time = excluded.time, fields = excluded.fields, " IF_REVISED;

static const char PUT_ITEMS[] =
    "INSERT INTO items AS known SELECT DISTINCT ON (kind, id) vehicle,"
    "  to_timestamp(coalesce(time, \"from\")), kind, item, id, revision, retracted FROM " NOTE_ROWS
    " ORDER BY kind, id, revision DESC ON CONFLICT (kind, id)"
    " DO UPDATE SET time = excluded.time, item = excluded.item, " IF_REVISED;

/* In the order that they run in. */
typedef enum { SAMPLES, FIXES, EVENTS, ITEMS, TABLE_COUNT } table;

static const char *const STATEMENTS[] = {PUT_SAMPLES, PUT_POSITIONS, PUT_EVENTS, PUT_ITEMS};

typedef struct {
    const target_context *context;
    PGconn *connection;
    bool has_postgis;
    const char *lat, *lon;
    buffer rows[TABLE_COUNT]; /* JSON arrays */
} postgresql_sink;

static const target_option OPTIONS[] = {
    {"schema"},
    {"postgis", ON_OFF},
    {"sslmode", (const char *const[]){"disable", "allow", "prefer", "require", "verify-ca",
                                      "verify-full", NULL}},
    {"sslrootcert"},
    {"sslcert"},
    {"sslkey"},
    {0},
};

static bool refuse(const char *message, error *err)
{
    return error_set(err, "%.*s", (int)strcspn(message, "\n"), message);
}

static bool wait_for_result(postgresql_sink *self, int64_t since_us, error *err)
{
    PGconn *connection = self->connection;
    for (int unsent; (unsent = PQflush(connection)) != 0 || PQisBusy(connection);) {
        if (!target_may_wait(self->context, since_us, SEND_PATIENCE_S, err))
            return false;
        poll(&(struct pollfd){PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN}, 1,
             POLL_MS);
        if (unsent < 0 || !PQconsumeInput(connection))
            return refuse(PQerrorMessage(connection), err);
    }
    return true;
}

/* `was_sent` is what a PQsend call gave. `row_count` may be NULL. */
static bool finish(postgresql_sink *self, int was_sent, int *row_count, error *err)
{
    if (!was_sent)
        return refuse(PQerrorMessage(self->connection), err);
    for (int64_t since_us = clock_boot_us(); wait_for_result(self, since_us, err);) {
        PGresult *result = PQgetResult(self->connection);
        if (!result)
            return true;
        ExecStatusType status = PQresultStatus(result);
        bool ok = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
                  refuse(PQresultErrorMessage(result), err);
        if (row_count)
            *row_count = PQntuples(result);
        PQclear(result);
        if (!ok)
            break;
    }
    return false;
}

static bool run(postgresql_sink *self, const char *statements, error *err)
{
    return finish(self, PQsendQuery(self->connection, statements), NULL, err);
}

static bool finds(postgresql_sink *self, const char *query, const char *value, bool *is_found,
                  error *err)
{
    int count = 0;
    bool ok =
        finish(self, PQsendQueryParams(self->connection, query, 1, NULL, &value, NULL, NULL, 0),
               &count, err);
    *is_found = count > 0;
    return ok;
}

/* It looks first, so that a user who may only write to the tables can do so. */
static bool create_unless(postgresql_sink *self, const char *query, const char *name,
                          const char *statements, error *err)
{
    bool is_found;
    return finds(self, query, name, &is_found, err) && (is_found || run(self, statements, err));
}

static bool create_tables(postgresql_sink *self, error *err)
{
    static const char SCHEMA[] = "SELECT FROM pg_namespace WHERE nspname = $1";
    static const char EXTENSION[] = "SELECT FROM pg_extension WHERE extname = $1";
    static const char TABLE[] =
        "SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1";
    const char *schema = settings_option(self->context->settings, "schema", "caravan");
    char *quoted = PQescapeIdentifier(self->connection, schema, strlen(schema));
    if (!quoted)
        return refuse(PQerrorMessage(self->connection), err);
    char *create = text_format("CREATE SCHEMA %s", quoted);
    char *choose = text_format("SET search_path = %s, public, extensions", quoted);
    bool ok = run(self, BEGIN, err) &&
              (!self->has_postgis ||
               create_unless(self, EXTENSION, "postgis", "CREATE EXTENSION postgis", err) ||
               error_prefix(err, "needs PostGIS, or the option postgis=off")) &&
              create_unless(self, SCHEMA, schema, create, err) && run(self, choose, err) &&
              create_unless(self, TABLE, "samples", TABLES, err) &&
              (!self->has_postgis || create_unless(self, TABLE, "positions", POSITIONS, err)) &&
              run(self, "COMMIT", err);
    PQfreemem(quoted);
    free(create);
    free(choose);
    return ok;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

static bool connect_database(postgresql_sink *self, error *err)
{
    const sink_settings *settings = self->context->settings;
    char port[sizeof "65535"], patience_s[sizeof "65535"];
    snprintf(port, sizeof port, "%u", settings->url.hosts.items->port);
    snprintf(patience_s, sizeof patience_s, "%d", CONNECT_PATIENCE_S);
    const char *const pairs[][2] = {
        {"host", settings->url.hosts.items->host},
        {"port", port},
        {"dbname", settings->url.path},
        {"user", settings->user},
        {"password", settings->secret},
        {"connect_timeout", patience_s},
        {"client_encoding", "UTF8"},
        {"application_name", "caravan"},
        {"sslmode", settings_option(settings, "sslmode", NULL)},
        {"sslrootcert", settings_option(settings, "sslrootcert", NULL)},
        {"sslcert", settings_option(settings, "sslcert", NULL)},
        {"sslkey", settings_option(settings, "sslkey", NULL)},
    };
    const char *names[COUNT_OF(pairs) + 1] = {0}, *values[COUNT_OF(pairs) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        names[i] = pairs[i][0], values[i] = pairs[i][1];
    self->connection = PQconnectdbParams(names, values, 0);
    if (PQstatus(self->connection) != CONNECTION_OK || PQsetnonblocking(self->connection, 1) != 0)
        return refuse(PQerrorMessage(self->connection), err);
    PQsetNoticeProcessor(self->connection, ignore_notice, NULL);
    return true;
}

static void close_sink(void *context)
{
    postgresql_sink *self = context;
    PQfinish(self->connection);
    for (table each = 0; each < TABLE_COUNT; each++)
        buffer_free(&self->rows[each]);
    free(self);
}

static void *open_sink(target_context *context, error *err)
{
    postgresql_sink *self = memory_new(1, sizeof *self);
    self->context = context;
    self->has_postgis = strcmp(settings_option(context->settings, "postgis", "on"), "on") == 0;
    self->lat = settings_rename(context->settings, "lat");
    self->lon = settings_rename(context->settings, "lon");
    if (connect_database(self, err) && create_tables(self, err))
        return self;
    close_sink(self);
    return NULL;
}

static void add_row(buffer *rows, const sink_message *message)
{
    buffer_append(rows, rows->size ? "," : "[", 1);
    buffer_append(rows, message->payload.data, message->payload.size);
}

static void sort_rows(postgresql_sink *self, const sink_message *messages, size_t count)
{
    for (table each = 0; each < TABLE_COUNT; each++)
        buffer_clear(&self->rows[each]);
    for (const sink_message *next = messages; next < messages + count; next++) {
        bool is_event = strcmp(next->kind, "event") == 0;
        add_row(&self->rows[next->is_sample ? SAMPLES : is_event ? EVENTS : ITEMS], next);
        if (self->has_postgis && next->is_sample &&
            (strcmp(next->subject, self->lat) == 0 || strcmp(next->subject, self->lon) == 0))
            add_row(&self->rows[FIXES], next);
    }
}

static bool send_all(void *context, const sink_message *messages, size_t count, error *err)
{
    postgresql_sink *self = context;
    sort_rows(self, messages, count);
    bool ok = run(self, BEGIN, err);
    for (table each = 0; ok && each < TABLE_COUNT; each++) {
        if (self->rows[each].size == 0)
            continue;
        buffer_append(&self->rows[each], "]", 1);
        const char *values[] = {buffer_text(&self->rows[each]), self->lat, self->lon};
        ok = finish(self,
                    PQsendQueryParams(self->connection, STATEMENTS[each], each == FIXES ? 3 : 1,
                                      NULL, values, NULL, NULL, 0),
                    NULL, err);
    }
    return ok && run(self, "COMMIT", err);
}

static bool tend(void *context, error *err)
{
    postgresql_sink *self = context;
    return PQconsumeInput(self->connection) || refuse(PQerrorMessage(self->connection), err);
}

const sink_target postgresql_target = {
    "postgresql",     FAMILY_SINK,          {{"postgresql", 5432}, {"postgres", 5432}},
    OPTIONS,          .is_json_only = true, .open = open_sink,
    .send = send_all, .tend = tend,         .close = close_sink,
};
