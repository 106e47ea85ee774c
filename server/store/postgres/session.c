#include "server/store/postgres/session.h"

#include "common/base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <string.h>

enum {
    DEFAULT_PATIENCE_MS = 30000,
    GRACE_MS = 1000, /* lets the server say why it gave up */
    /* From 8 kB, libpq sends part of a batch. If we were paused then, the server would wait for the
     * rest, locks held, and not count that as idle. */
    BATCH_SIZE = 7000,
    REQUEST_OVERHEAD = 48,
    MAX_BATCHES_OWED = 64,
};

/* Plans are made once, maybe while a table is still empty, so they must use its indexes anyway.
 * Left to itself, the server would keep a dead machine's sessions for two hours. */
static const char SETTINGS[] =
    "SET statement_timeout = %d; SET idle_in_transaction_session_timeout = '10s';"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_user_timeout = 30000;"
    "SET default_transaction_isolation = 'read committed';"
    "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;"
    "SET enable_bitmapscan = off; SET jit = off;"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'";

static const char *option_of(const PQconninfoOption *options, const char *keyword)
{
    for (; options && options->keyword; options++)
        if (strcmp(options->keyword, keyword) == 0 && options->val)
            return options->val;
    return "";
}

/* libpq would quote a password that it cannot parse, or takes for a host or a database. */
bool session_check_url(const char *url, error *err)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_sound = options && !strchr(option_of(options, "host"), '@') &&
                    !strchr(option_of(options, "port"), '@') &&
                    !strchr(option_of(options, "dbname"), '@');
    PQconninfoFree(options);
    return is_sound ||
           error_set(err, "expected a URL such as postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
                          "with only libpq's parameters; in a password, write @ as %%40, / as %%2F "
                          "and %% as %%25");
}

static bool set_one_line(error *err, const char *message)
{
    size_t length = 0;
    for (const char *at = message; *at && length < sizeof err->text - 1; at++)
        if (!isspace((unsigned char)*at))
            err->text[length++] = *at;
        else if (at[1] && !isspace((unsigned char)at[1]))
            err->text[length++] = ' ';
    err->text[length] = '\0';
    return false;
}

/* Without the details, which quote rows. */
static bool report_result(const PGresult *result, error *err)
{
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    return set_one_line(err, cause ? cause : PQresultErrorMessage(result));
}

void session_close(session *self)
{
    PQfinish(self->link);
    *self = (session){.total_changes = self->total_changes};
}

static bool give_up(session *self, error *err)
{
    set_one_line(err, PQerrorMessage(self->link));
    session_close(self);
    return false;
}

static bool wait_for(session *self, short events, error *err)
{
    struct pollfd watched = {PQsocket(self->link), events};
    int ready = watched.fd < 0 ? 1 : poll(&watched, 1, self->patience_ms + GRACE_MS);
    if (ready == 0) {
        error_format(err, "the server has not answered for %d s",
                     (self->patience_ms + GRACE_MS) / 1000);
        session_close(self);
        return false;
    }
    return (ready < 0 && errno == EINTR) || PQconsumeInput(self->link) || give_up(self, err);
}

static bool flush(session *self, error *err)
{
    int state = 0;
    while ((state = PQflush(self->link)) == 1)
        if (!wait_for(self, POLLIN | POLLOUT, err))
            return false;
    return state == 0 || give_up(self, err);
}

/* NULL ends a request's results. */
static bool next_result(session *self, PGresult **result, error *err)
{
    while (PQisBusy(self->link))
        if (!wait_for(self, POLLIN, err))
            return false;
    *result = PQgetResult(self->link);
    return *result || PQstatus(self->link) == CONNECTION_OK || give_up(self, err);
}

PGresult *session_script(session *self, const char *script, error *err)
{
    bool is_sent = PQexitPipelineMode(self->link) && PQsendQuery(self->link, script);
    if (!(is_sent ? flush(self, err) : give_up(self, err)))
        return NULL;
    PGresult *last = NULL, *next = NULL;
    while (next_result(self, &next, err) && next) {
        PQclear(last);
        last = next;
    }
    if (self->link && PQenterPipelineMode(self->link) &&
        (PQresultStatus(last) != PGRES_FATAL_ERROR || report_result(last, err)))
        return last;
    PQclear(last);
    return NULL;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

static bool configure(session *self, error *err)
{
    const char *encoding = PQparameterStatus(self->link, "server_encoding");
    if (encoding && strcmp(encoding, "UTF8") != 0 && strcmp(encoding, "SQL_ASCII") != 0)
        return error_set(err, "the database's encoding is %s; create it with UTF8", encoding);
    PQconninfoOption *options = PQconninfo(self->link);
    long patience_ms = strtol(option_of(options, "tcp_user_timeout"), NULL, 10);
    PQconninfoFree(options);
    self->patience_ms =
        patience_ms > 0 ? (int)MIN(patience_ms, INT32_MAX / 2) : DEFAULT_PATIENCE_MS;
    PQsetNoticeProcessor(self->link, ignore_notice, NULL);
    PQsetnonblocking(self->link, true);
    char *script = text_format(SETTINGS, self->patience_ms);
    PGresult *result = session_script(self, script, err);
    free(script);
    PQclear(result);
    return result != NULL;
}

bool session_open(session *self, const char *url, error *err)
{
    /* The URL overrides those before it. */
    const char *const pairs[][2] = {
        {"connect_timeout", "5"},
        {"keepalives_idle", "10"},
        {"keepalives_interval", "5"},
        {"tcp_user_timeout", "30000"},
        {"target_session_attrs", "read-write"}, /* of several hosts, not a standby */
        {"fallback_application_name", "caravan"},
        {"dbname", url},
        {"client_encoding", "UTF8"},
    };
    const char *keywords[COUNT_OF(pairs) + 1] = {0}, *values[COUNT_OF(pairs) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        keywords[i] = pairs[i][0], values[i] = pairs[i][1];
    if (!session_check_url(url, err))
        return false;
    self->link = PQconnectdbParams(keywords, values, true);
    if (PQstatus(self->link) != CONNECTION_OK)
        return give_up(self, err);
    if (configure(self, err))
        return true;
    session_close(self);
    return false;
}

void session_probe(session *self)
{
    error ignored;
    /* A server sends nothing unasked but its farewell. */
    if (self->link && (!session_collect(self, NULL, &ignored) ||
                       poll(&(struct pollfd){PQsocket(self->link), POLLIN}, 1, 0) > 0))
        session_close(self);
}

bool session_send(session *self, error *err)
{
    if (self->batch_size == 0)
        return true;
    self->batch_size = 0;
    self->batches_owed++;
    return PQpipelineSync(self->link) ? flush(self, err) : give_up(self, err);
}

bool session_make_room(session *self, size_t size, error *err)
{
    size += REQUEST_OVERHEAD;
    if (self->batch_size + size > BATCH_SIZE &&
        !(self->batches_owed < MAX_BATCHES_OWED ? session_send(self, err)
                                                : session_collect(self, NULL, err)))
        return false;
    self->batch_size += size;
    return true;
}

bool session_queued(session *self, int is_queued, error *err)
{
    if (!is_queued)
        return give_up(self, err);
    return self->batch_size <= BATCH_SIZE || session_send(self, err);
}

static void count_changes(session *self, PGresult *result)
{
    const char *tag = PQcmdStatus(result);
    if (strncmp(tag, "INSERT", 6) != 0 && strncmp(tag, "UPDATE", 6) != 0 &&
        strncmp(tag, "DELETE", 6) != 0)
        return;
    self->changes = strtoll(PQcmdTuples(result), NULL, 10);
    self->total_changes += self->changes;
}

bool session_collect(session *self, PGresult **last, error *err)
{
    bool ok = session_send(self, err);
    for (error later; self->batches_owed > 0;) {
        PGresult *result = NULL;
        if (!next_result(self, &result, ok ? err : &later))
            return false;
        if (!result)
            continue;
        ExecStatusType status = PQresultStatus(result);
        self->batches_owed -= status == PGRES_PIPELINE_SYNC;
        ok = ok && (status != PGRES_FATAL_ERROR || report_result(result, err));
        bool is_answer = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
        if (is_answer)
            count_changes(self, result);
        if (is_answer && last) {
            PQclear(*last);
            *last = result;
        } else {
            PQclear(result);
        }
    }
    return ok;
}
