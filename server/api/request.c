#include "server/api/request_state.h"

#include <poll.h>
#include <stdarg.h>
#include <string.h>

void request_free(request *self)
{
    for (size_t i = 0; i < self->parameter_count; i++) {
        free(self->parameters[i].name);
        free(self->parameters[i].value);
    }
    if (self->response)
        MHD_destroy_response(self->response);
    json_decref(self->parsed);
    body_budget_return(self->bodies, self->body.size);
    buffer_free(&self->body);
    free(self->secret);
    free(self->reach.items);
    free(self->path);
    free(self);
}

const services *request_services(const request *self)
{
    return self->services;
}

const token_info *request_token(const request *self)
{
    return &self->token;
}

const char *request_path(const request *self, const char *name)
{
    for (size_t i = 0; i < self->parameter_count; i++)
        if (strcmp(self->parameters[i].name, name) == 0)
            return self->parameters[i].value;
    return NULL;
}

const char *request_header(const request *self, const char *name)
{
    return MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, name);
}

bool request_is_secure(const request *self)
{
    return MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_PROTOCOL) != NULL;
}

typedef struct {
    const char *name;
    size_t to_skip;
    const char *value;
} query_search;

static enum MHD_Result consider_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                          const char *value)
{
    (void)kind;
    query_search *search = context;
    if (strcmp(name, search->name) != 0 || search->to_skip-- > 0)
        return MHD_YES;
    search->value = value ? value : "";
    return MHD_NO;
}

const char *request_query_at(const request *self, const char *name, size_t index)
{
    query_search search = {name, index, NULL};
    MHD_get_connection_values(self->connection, MHD_GET_ARGUMENT_KIND, consider_parameter, &search);
    return search.value;
}

const char *request_query(const request *self, const char *name)
{
    return request_query_at(self, name, 0);
}

bool request_query_integer(request *self, const char *name, int64_t min, int64_t max,
                           int64_t *value)
{
    const char *text = request_query(self, name);
    error err;
    return !text || parse_integer(text, min, max, value, &err) ||
           reply_error(self, HTTP_BAD_REQUEST, "%s: %s", name, err.text);
}

bool request_query_switch(request *self, const char *name, bool *value)
{
    const char *text = request_query(self, name);
    error err;
    return !text || parse_switch(*text ? text : "on", value, &err) ||
           reply_error(self, HTTP_BAD_REQUEST, "%s: %s", name, err.text);
}

bytes request_body(const request *self)
{
    return buffer_bytes(&self->body);
}

static bool parse_body(request *self)
{
    error err;
    if (!body_check_json(request_body(self), &err))
        return reply_error(self, HTTP_TOO_LARGE, "%s", err.text);
    const char *text = buffer_text(&self->body);
    size_t mark_size = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t problem = {0};
    self->parsed = self->body.size ? json_loadb(text + mark_size, self->body.size - mark_size,
                                                JSON_REJECT_DUPLICATES, &problem)
                                   : json_object();
    if (self->parsed)
        return true;
    if (json_error_code(&problem) == json_error_stack_overflow)
        return reply_error(self, HTTP_BAD_REQUEST, "the body is nested deeper than %d levels",
                           JSON_PARSER_MAX_DEPTH);
    return reply_error(self, HTTP_BAD_REQUEST, "the body is not JSON: line %d, column %d: %s",
                       problem.line, problem.column, problem.text);
}

bool request_unpack(request *self, const char *format, ...)
{
    if (!self->parsed && !parse_body(self))
        return false;
    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    int status = json_vunpack_ex(self->parsed, &problem, 0, format, arguments);
    va_end(arguments);
    return status == 0 ||
           reply_error(self, HTTP_BAD_REQUEST, "the body has the wrong form: %s", problem.text);
}

bool request_abandoned(const request *self)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    struct pollfd socket = {.fd = info->connect_fd, .events = POLLRDHUP};
    return *self->stopping || poll(&socket, 1, 0) > 0;
}
