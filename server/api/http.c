#include "server/api/http.h"

#include "common/base/file.h"
#include "server/api/request_state.h"
#include "server/news.h"

#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTION_MEMORY = 256 << 10, /* for the request line and headers, and 64 bytes a parameter */
    /* A refused body up to this size is read to its end: many clients see no answer before. */
    MAX_DISCARDED = 64 << 20,
    MAX_PEM_SIZE = 1 << 20,
};

struct http_server {
    int listener;
    struct MHD_Daemon *daemon;
    const services *services;
    atomic_bool stopping;
    tries *tries;
    body_budget bodies;
    buffer certificate, key; /* empty for plain HTTP */
};

static enum MHD_Result send_answer(request *call)
{
    if (!call->response)
        return MHD_NO;
    enum MHD_Result result = MHD_queue_response(call->connection, call->status, call->response);
    MHD_destroy_response(call->response);
    call->response = NULL;
    return result;
}

static void refuse_size(request *call)
{
    size_t limit = call->route->max_body;
    if (limit)
        reply_error(call, HTTP_TOO_LARGE, "the body is larger than the limit of %zu bytes", limit);
    else
        reply_error(call, HTTP_TOO_LARGE, "%s %s takes no body", call->route->method,
                    call->route->path);
}

static void refuse_for_now(request *call)
{
    reply_error(call, HTTP_UNAVAILABLE,
                "requests with %d MiB of bodies are under way; send this again in a moment",
                BODIES_MAX_SIZE >> 20);
    reply_header(call, "Retry-After", "1");
    body_budget_return(call->bodies, call->body.size);
    buffer_free(&call->body);
}

static enum MHD_Result take_headers(request *call, const char *method, const char *path)
{
    const char *length = request_header(call, "Content-Length");
    unsigned long long size = length ? strtoull(length, NULL, 10) : 0;
    if (request_admit(call, method, path) && size > call->route->max_body)
        refuse_size(call);
    bool answer_now = call->response && (size > MAX_DISCARDED || request_header(call, "Expect"));
    return answer_now ? send_answer(call) : MHD_YES;
}

static enum MHD_Result take_body(request *call, const char *data, size_t *size)
{
    if (!call->response && call->body.size + *size > call->route->max_body)
        refuse_size(call);
    if (!call->response && !body_budget_take(call->bodies, call->body.size, *size))
        refuse_for_now(call);
    if (call->response)
        call->discarded += *size;
    else
        buffer_append(&call->body, data, *size);
    *size = 0;
    return call->discarded <= MAX_DISCARDED ? MHD_YES : MHD_NO;
}

/* So that the client's next request sees the change, whichever node it goes to. */
static void spread_change(const request *call, uint64_t revision_before)
{
    if (call->route->role >= ROLE_WRITE && strcmp(call->route->method, "GET") != 0 &&
        registry_revision(call->services->registry) != revision_before)
        news_announce(call->services, NEWS_REGISTER, 0, &(error){0});
}

static enum MHD_Result run_handler(request *call)
{
    if (!call->response) {
        MHD_set_connection_option(call->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
        uint64_t revision = registry_revision(call->services->registry);
        call->route->handle(call);
        spread_change(call, revision);
        request_log_change(call);
        MHD_set_connection_option(call->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  (unsigned)IDLE_TIMEOUT_S);
    }
    return send_answer(call);
}

/* Called after the headers, for each part of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    (void)version;
    if (*state)
        return *size ? take_body(*state, data, size) : run_handler(*state);
    http_server *self = context;
    request fresh = {connection, self->services, &self->stopping, self->tries, &self->bodies};
    *state = memory_copy(&fresh, sizeof fresh);
    return take_headers(*state, method, path);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)context;
    if (reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  (unsigned)IDLE_TIMEOUT_S);
    if (*state)
        request_free(*state);
    *state = NULL;
}

/* A %00 would cut the text short, and so make it name something else. */
static size_t unescape(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context, (void)connection;
    size_t size = MHD_http_unescape(text);
    for (char *nul = text; (nul = memchr(nul, '\0', size - (size_t)(nul - text)));)
        *nul = '?';
    return size;
}

static int listen_at(const struct addrinfo *address)
{
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

static int open_listener(const endpoint *where, error *err)
{
    char port[8];
    snprintf(port, sizeof port, "%u", where->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found = NULL;
    int status = getaddrinfo(where->host, port, &hints, &found);
    if (status != 0) {
        error_format(err, "cannot listen for HTTP on %s: %s", where->host, gai_strerror(status));
        return -1;
    }
    int descriptor = listen_at(found);
    if (descriptor < 0)
        error_format_errno(err, "cannot listen for HTTP on %s port %s (see --http)", where->host,
                           port);
    freeaddrinfo(found);
    return descriptor;
}

static bool read_certificate(http_server *self, const https_files *https, error *err)
{
    if (!*https->certificate && !*https->key)
        return true;
    if (!*https->certificate || !*https->key)
        return error_set(err, "HTTPS needs both certificate and certificate_key");
    return file_read(https->certificate, MAX_PEM_SIZE, &self->certificate, err) &&
           file_read(https->key, MAX_PEM_SIZE, &self->key, err);
}

static struct MHD_Daemon *start_daemon(http_server *self, bool is_secure)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)buffer_text(&self->certificate)},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)buffer_text(&self->key)},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    /* clang-format off */
    return MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            (is_secure ? MHD_USE_TLS : 0),
        0, NULL, NULL, on_request, self,
        MHD_OPTION_LISTEN_SOCKET, self->listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)HTTP_MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,
        MHD_OPTION_ARRAY, is_secure ? tls : &tls[COUNT_OF(tls) - 1],
        MHD_OPTION_END);
    /* clang-format on */
}

http_server *http_listen(const endpoint *listen, error *err)
{
    int listener = open_listener(listen, err);
    if (listener < 0)
        return NULL;
    return memory_copy(&(http_server){.listener = listener, .tries = tries_new()},
                       sizeof(http_server));
}

bool http_serve(http_server *self, const https_files *https, const services *parts, error *err)
{
    self->services = parts;
    if (!read_certificate(self, https, err))
        return false;
    self->daemon = start_daemon(self, *https->certificate);
    self->listener = -1; /* the daemon's now */
    if (self->daemon)
        return true;
    if (!*https->certificate)
        return error_set(err, "cannot start the HTTP server");
    return error_set(err,
                     "cannot serve HTTPS: expected a PEM certificate in %s, and its key, without a "
                     "password, in %s",
                     https->certificate, https->key);
}

void http_stop(http_server *self)
{
    if (!self)
        return;
    self->stopping = true;
    if (self->daemon)
        MHD_stop_daemon(self->daemon);
    if (self->listener >= 0)
        close(self->listener);
    tries_free(self->tries);
    buffer_free(&self->certificate);
    buffer_free(&self->key);
    free(self);
}

uint16_t http_port(const http_server *self)
{
    return MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}
