#include "tools/caravan/client.h"

#include "common/version.h"
#include "tools/caravan/libcurl.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { CONNECT_TIMEOUT_S = 10, CALL_TIMEOUT_S = 600, ANSWER_MAX_SIZE = 256 << 20 };

typedef struct {
    const char *method, *path;
    const char *content_type; /* NULL without a body */
    bytes body;
    body_reader *read; /* for the body of a success; else it is kept in `answer` */
    void *context;

    CURL *curl;
    buffer answer;
    bool reader_failed;
    error *err;
} transfer;

void client_close(client *self)
{
    if (self->connection)
        libcurl()->easy_cleanup(self->connection);
    self->connection = NULL;
}

static void append_escaped(buffer *path, const char *text)
{
    char *escaped = libcurl()->easy_escape(NULL, text, 0);
    buffer_printf(path, "%s", escaped ? escaped : "");
    libcurl()->free(escaped);
}

void url_path(buffer *path, const char *pattern, ...)
{
    buffer_clear(path);
    va_list arguments;
    va_start(arguments, pattern);
    for (const char *slot = NULL; (slot = strstr(pattern, "%s")); pattern = slot + 2) {
        buffer_printf(path, "%.*s", (int)(slot - pattern), pattern);
        append_escaped(path, va_arg(arguments, const char *));
    }
    va_end(arguments);
    buffer_printf(path, "%s", pattern);
}

void url_query(buffer *path, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_printf(path, "%c%s=", strchr(buffer_text(path), '?') ? '&' : '?', name);
    append_escaped(path, value);
}

/* Without the spaces and line ends that come along from files. Free it. */
static char *setting(const char *flag, const char *variable, const char *otherwise)
{
    static const char SPACE[] = " \t\r\n";
    const char *text = flag ? flag : getenv(variable);
    text = text && *text ? text + strspn(text, SPACE) : otherwise;
    return text_copy_n(text, strcspn(text, SPACE));
}

static void drop_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    if (length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0)
        text[length - suffix_length] = '\0';
}

/* A proxy from the environment cannot reach this machine's loopback, and would see the token. */
static bool is_loopback(const char *url)
{
    CURLU *parts = libcurl()->url();
    char *host = NULL;
    libcurl()->url_set(parts, CURLUPART_URL, url, CURLU_GUESS_SCHEME);
    bool loopback =
        libcurl()->url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
        (!strcasecmp(host, "localhost") || !strcmp(host, "[::1]") || !strncmp(host, "127.", 4));
    libcurl()->free(host);
    libcurl()->url_cleanup(parts);
    return loopback;
}

static bool is_success(long status)
{
    return status / 100 == 2;
}

static size_t receive(char *data, size_t unit, size_t count, void *context)
{
    transfer *self = context;
    size_t size = unit * count;
    long status = 0;
    libcurl()->easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    if (self->read && is_success(status))
        self->reader_failed = !self->read(self->context, (bytes){(uint8_t *)data, size}, self->err);
    else if (self->answer.size + size > ANSWER_MAX_SIZE)
        self->reader_failed =
            !error_set(self->err, "the answer is larger than %d MiB", ANSWER_MAX_SIZE >> 20);
    else
        buffer_append(&self->answer, data, size);
    return self->reader_failed ? 0 : size;
}

/* Takes `line`. */
static void add_header(struct curl_slist **headers, char *line)
{
    *headers = libcurl()->slist_append(*headers, line);
    free(line);
}

static CURLcode perform(transfer *self, const char *base, const char *token, char *detail)
{
    CURL *curl = self->curl;
    struct curl_slist *headers = NULL;
    char *url = text_format("%s/api/v1%s", base, self->path);
    libcurl()->easy_setopt(curl, CURLOPT_URL, url);
    libcurl()->easy_setopt(curl, CURLOPT_CUSTOMREQUEST, self->method);
    libcurl()->easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    libcurl()->easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    if (getenv("CARAVAN_CA_FILE"))
        libcurl()->easy_setopt(curl, CURLOPT_CAINFO, getenv("CARAVAN_CA_FILE"));
    libcurl()->easy_setopt(curl, CURLOPT_USERAGENT, "caravan/" CARAVAN_VERSION);
    libcurl()->easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    libcurl()->easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    libcurl()->easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    libcurl()->easy_setopt(curl, CURLOPT_TIMEOUT, self->read ? 0L : (long)CALL_TIMEOUT_S);
    libcurl()->easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    libcurl()->easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    libcurl()->easy_setopt(curl, CURLOPT_WRITEDATA, self);
    if (is_loopback(base))
        libcurl()->easy_setopt(curl, CURLOPT_PROXY, "");
    if (*token)
        add_header(&headers, text_format("Authorization: Bearer %s", token));
    if (self->content_type) {
        add_header(&headers, text_format("Content-Type: %s", self->content_type));
        libcurl()->easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)self->body.size);
        libcurl()->easy_setopt(curl, CURLOPT_POSTFIELDS,
                               self->body.size ? (char *)self->body.data : "");
    }
    libcurl()->easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    CURLcode code = libcurl()->easy_perform(curl);
    libcurl()->slist_free_all(headers);
    free(url);
    return code;
}

static bool explain_refusal(const transfer *self, const char *base, long status)
{
    json_t *answer = json_loads(buffer_text(&self->answer), 0, NULL);
    const char *words = json_string_value(json_object_get(answer, "error"));
    if (words)
        error_format(self->err, "%s", words);
    else
        error_format(self->err, "%s answered with HTTP status %ld; is it a Caravan server?", base,
                     status);
    json_decref(answer);
    return false;
}

static bool judge(const transfer *self, const char *base, long status, const char *failure)
{
    if (self->reader_failed)
        return false;
    if (status && !is_success(status))
        return explain_refusal(self, base, status);
    if (failure && status)
        return error_set(self->err, "the server's answer was cut off (%s); its log may say why",
                         failure);
    return !failure ||
           error_set(self->err,
                     "no answer from %s (%s); check that caravan-server runs, and CARAVAN_URL",
                     base, failure);
}

static bool run(client *self, transfer *call)
{
    self->status = 0;
    if (!self->connection)
        self->connection = libcurl()->easy_init();
    call->curl = self->connection;
    if (!call->curl)
        return error_set(call->err, "cannot set up libcurl");
    char *base = setting(self->url, "CARAVAN_URL", CLIENT_DEFAULT_URL);
    drop_suffix(base, "/");
    drop_suffix(base, "/api/v1");
    char *token = setting(self->token, "CARAVAN_TOKEN", "");
    char detail[CURL_ERROR_SIZE] = "";
    CURLcode code = perform(call, base, token, detail);
    libcurl()->easy_getinfo(call->curl, CURLINFO_RESPONSE_CODE, &self->status);
    libcurl()->easy_reset(call->curl);
    const char *failure = code == CURLE_OK ? NULL
                          : *detail        ? detail
                                           : libcurl()->easy_strerror(code);
    bool ok = judge(call, base, self->status, failure);
    free(token);
    free(base);
    return ok;
}

static json_t *run_for_json(client *self, transfer *call)
{
    json_t *answer = NULL;
    if (run(self, call)) {
        answer = json_loads(buffer_text(&call->answer), 0, NULL);
        if (!answer)
            error_format(call->err,
                         "the answer is not JSON; does CARAVAN_URL name a Caravan server?");
    }
    buffer_free(&call->answer);
    return answer;
}

json_t *client_call(client *self, const char *method, const char *path, json_t *body, error *err)
{
    char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;
    json_decref(body);
    transfer call = {method, path, text ? "application/json" : NULL,
                     bytes_of_text(text ? text : ""), .err = err};
    json_t *answer = run_for_json(self, &call);
    free(text);
    return answer;
}

json_t *client_post_bytes(client *self, const char *path, bytes body, error *err)
{
    transfer call = {"POST", path, "application/octet-stream", body, .err = err};
    return run_for_json(self, &call);
}

bool body_to_stdout(void *context, bytes part, error *err)
{
    (void)context;
    return (fwrite(part.data, 1, part.size, stdout) == part.size && fflush(stdout) == 0) ||
           error_errno(err, "cannot write the output");
}

bool client_stream(client *self, const char *path, body_reader *read, void *context, error *err)
{
    transfer call = {"GET", path, .read = read, .context = context, .err = err};
    bool ok = run(self, &call);
    buffer_free(&call.answer);
    return ok;
}
