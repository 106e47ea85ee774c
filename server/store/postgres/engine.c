#include "server/store/postgres/engine.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/sql/engine.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/values.h"

#include <stdio.h>
#include <string.h>

#define SLOW_CONNECT_US SECOND_US

typedef struct {
    sql_row base;
    const char *text;
    char name[24];
    bool is_prepared, has_columns;
    parameter_set parameters;
    Oid types[MAX_PARAMETERS];
    PGresult *result;
    int row;
} statement;

typedef struct {
    sql base;
    char *url, *store;
    sql_format format;
    void (*release)(sql *self);
    session session;
    ARRAY(statement *) statements;
    bool is_in_transaction; /* also once the session that began it is lost */
    bool is_read_only;
    error refusal; /* of the last try to connect */
    int64_t retry_us;
} connection;

static bool fail(connection *self, const error *cause)
{
    if (!self->base.failed)
        error_format(&self->base.failure, "the %s in PostgreSQL: %s", self->format.name,
                     cause->text);
    self->base.failed = true;
    return false;
}

/* A try that hung is not repeated for as long again, so that callers in a queue fail at once. */
static bool connect_anew(connection *self)
{
    int64_t started_us = clock_boot_us();
    if (started_us < self->retry_us)
        return fail(self, &self->refusal);
    for (size_t i = 0; i < self->statements.count; i++)
        self->statements.items[i]->is_prepared = false;
    if (session_open(&self->session, self->url, &self->refusal) &&
        schema_enter(&self->session, self->store, &self->format, &self->refusal))
        return true;
    session_close(&self->session);
    int64_t took_us = clock_boot_us() - started_us;
    self->retry_us = took_us >= SLOW_CONNECT_US ? started_us + 2 * took_us : 0;
    return fail(self, &self->refusal);
}

static bool reach_server(connection *self)
{
    if (self->is_in_transaction)
        return self->session.link || fail(self, &(error){"the connection was lost"});
    session_probe(&self->session);
    return self->session.link || connect_anew(self);
}

static statement *statement_for(connection *self, const char *text)
{
    for (size_t i = 0; i < self->statements.count; i++)
        if (self->statements.items[i]->text == text)
            return self->statements.items[i];
    statement *made = memory_copy(&(statement){{&self->base}, text}, sizeof *made);
    array_push(&self->statements, made);
    return made;
}

/* Refuses the types that would work on some values only. */
static bool take_description(statement *self, const PGresult *description, error *err)
{
    for (int i = 0; i < self->parameters.count; i++) {
        self->types[i] = PQparamtype(description, i);
        if (self->types[i] == OID_INT4 || self->types[i] == OID_BOOL)
            return error_set(err, "value %d needs a cast to BIGINT in: %s", i + 1, self->text);
    }
    for (int i = 0; i < PQnfields(description); i++)
        if (PQftype(description, i) == OID_NUMERIC)
            return error_set(err, "column %d needs a cast to BIGINT in: %s", i + 1, self->text);
    self->has_columns = PQnfields(description) > 0;
    return true;
}

static bool prepare(session *within, statement *self, error *err)
{
    /* A new name for each try, since one that failed halfway may have taken the last. */
    snprintf(self->name, sizeof self->name, "s%u", within->names_used++);
    buffer text = {0};
    self->parameters = translate_sql(self->text, &text);
    for (int i = 0; i < self->parameters.count; i++)
        self->types[i] = self->parameters.used >> i & 1 ? InvalidOid : OID_TEXT;
    PGresult *description = NULL;
    PGconn *link = within->link;
    bool is_described = session_make_room(within, text.size, err) &&
                        session_queued(within,
                                       PQsendPrepare(link, self->name, buffer_text(&text),
                                                     self->parameters.count, self->types) &&
                                           PQsendDescribePrepared(link, self->name),
                                       err) &&
                        session_collect(within, &description, err);
    self->is_prepared = is_described && take_description(self, description, err);
    PQclear(description);
    buffer_free(&text);
    return self->is_prepared;
}

static bool queue(session *within, const statement *self, const sql_value *values, error *err)
{
    arguments given = {0};
    for (int i = 0; i < self->parameters.count && values[i].type; i++)
        if (self->parameters.used >> i & 1)
            arguments_set(&given, i, self->types[i], &values[i]);
    bool is_queued =
        session_make_room(within, given.size, err) &&
        session_queued(within,
                       PQsendQueryPrepared(within->link, self->name, self->parameters.count,
                                           given.data, given.sizes, given.is_binary, true),
                       err);
    arguments_free(&given);
    return is_queued;
}

static void end(sql_row *row)
{
    statement *self = (statement *)row;
    PQclear(self->result);
    self->result = NULL;
    self->row = -1;
}

static statement *get_ready(connection *self, const char *text)
{
    error err;
    statement *found = statement_for(self, text);
    end(&found->base);
    bool is_ready =
        reach_server(self) &&
        (found->is_prepared || prepare(&self->session, found, &err) || fail(self, &err));
    return is_ready ? found : NULL;
}

void postgres_prepare(sql *self, const char *text)
{
    get_ready((connection *)self, text);
}

static sql_row *run(sql *base, const char *text, const sql_value *values)
{
    connection *self = (connection *)base;
    statement *ready = get_ready(self, text);
    if (!ready)
        return NULL;
    error err;
    bool may_wait = self->is_in_transaction && !ready->has_columns;
    if (!queue(&self->session, ready, values, &err) ||
        !(may_wait || session_collect(&self->session, &ready->result, &err)))
        fail(self, &err);
    return &ready->base;
}

static bool next(sql *base, sql_row *row)
{
    (void)base;
    statement *self = (statement *)row;
    return ++self->row < PQntuples(self->result);
}

#define FIELD(at, column) ((statement *)(at))->result, ((statement *)(at))->row, column

static bytes column_bytes(sql_row *row, int column)
{
    return (bytes){(const uint8_t *)PQgetvalue(FIELD(row, column)),
                   (size_t)PQgetlength(FIELD(row, column))};
}

static const char *column_text(sql_row *row, int column)
{
    return PQgetvalue(FIELD(row, column));
}

static int64_t column_int(sql_row *row, int column)
{
    return field_int(FIELD(row, column));
}

static double column_real(sql_row *row, int column)
{
    return field_real(FIELD(row, column));
}

static sql_type column_type(sql_row *row, int column)
{
    return field_type(FIELD(row, column));
}

static int64_t changes(sql *base, bool in_total)
{
    const session *within = &((connection *)base)->session;
    return in_total ? within->total_changes : within->changes;
}

/* Outside a transaction, only the end of the last can be owed, which matters to nobody. */
static void settle(sql *base)
{
    connection *self = (connection *)base;
    error err;
    if (self->is_in_transaction && !self->is_read_only &&
        !session_collect(&self->session, NULL, &err))
        fail(self, &err);
}

static bool queue_command(session *within, const char *command, error *err)
{
    return session_make_room(within, strlen(command), err) &&
           session_queued(
               within, PQsendQueryParams(within->link, command, 0, NULL, NULL, NULL, NULL, 0), err);
}

static void begin(sql *base, bool is_read_only)
{
    connection *self = (connection *)base;
    error err;
    if (self->is_in_transaction) {
        fail(self, &(error){"a transaction is under way"});
        return;
    }
    const char *command =
        is_read_only ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" : "BEGIN";
    if (reach_server(self) && !queue_command(&self->session, command, &err))
        fail(self, &err);
    self->is_in_transaction = true;
    self->is_read_only = is_read_only;
}

static void rollback(sql *base)
{
    connection *self = (connection *)base;
    session *within = &self->session;
    error ignored;
    if (!self->is_in_transaction)
        return;
    self->is_in_transaction = false;
    /* In a batch of its own, since a failure would skip it. */
    if (within->link &&
        !(session_send(within, &ignored) && queue_command(within, "ROLLBACK", &ignored) &&
          (self->is_read_only ? session_send(within, &ignored)
                              : session_collect(within, NULL, &ignored))) &&
        (!within->link || PQtransactionStatus(within->link) != PQTRANS_IDLE))
        session_close(within);
}

static void commit(sql *base)
{
    connection *self = (connection *)base;
    PGresult *result = NULL;
    error err;
    if (!self->is_in_transaction)
        fail(self, &(error){"no transaction is under way"});
    else if (self->is_read_only)
        rollback(base);
    else if (!reach_server(self))
        return;
    else if (!queue_command(&self->session, "COMMIT", &err) ||
             !session_collect(&self->session, &result, &err))
        fail(self, &err);
    else if (strcmp(PQcmdStatus(result), "COMMIT") != 0)
        fail(self, &(error){"the transaction was undone by an earlier failure"});
    else
        self->is_in_transaction = false;
    PQclear(result);
}

static bool in_transaction(sql *base)
{
    return ((connection *)base)->is_in_transaction;
}

void postgres_free(sql *base)
{
    connection *self = (connection *)base;
    session_close(&self->session);
    for (size_t i = 0; i < self->statements.count; i++) {
        PQclear(self->statements.items[i]->result);
        free(self->statements.items[i]);
    }
    free(self->statements.items);
    free(self->url);
    free(self->store);
    free(self);
}

static void let_go(sql *base)
{
    connection *self = (connection *)base;
    sql_rollback(base);
    for (size_t i = 0; i < self->statements.count; i++)
        end(&self->statements.items[i]->base);
    (self->release ? self->release : postgres_free)(base);
}

static const sql_engine ENGINE = {
    .bind = run,
    .next = next,
    .begin = begin,
    .commit = commit,
    .end = end,
    .column_bytes = column_bytes,
    .column_text = column_text,
    .column_int = column_int,
    .column_real = column_real,
    .column_type = column_type,
    .changes = changes,
    .settle = settle,
    .rollback = rollback,
    .in_transaction = in_transaction,
    .close = let_go,
};

sql *postgres_open(const char *url, const char *store, const sql_format *format,
                   void (*release)(sql *self), error *err)
{
    connection *self = memory_new(1, sizeof *self);
    *self = (connection){{&ENGINE}, text_copy(url), text_copy(store), *format, release};
    if (connect_anew(self))
        return &self->base;
    *err = self->base.failure;
    postgres_free(&self->base);
    return NULL;
}
