#include "common/base/log.h"
#include "common/base/secrets.h"
#include "server/api/credentials.h"
#include "server/api/request_state.h"
#include "server/text/json_values.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { STREAM_BLOCK_SIZE = 32 << 10 };

void reply_header(request *self, const char *name, const char *value)
{
    if (self->response)
        MHD_add_response_header(self->response, name, value);
}

static void answer(request *self, http_status status, const char *content_type,
                   struct MHD_Response *response)
{
    self->response = response;
    self->status = status;
    reply_header(self, "Content-Type", content_type);
    reply_header(self, "X-Content-Type-Options", "nosniff");
    reply_header(self, "Cache-Control", "no-store");
    if (request_is_secure(self))
        reply_header(self, "Strict-Transport-Security", "max-age=31536000");
}

void reply_bytes(request *self, http_status status, const char *content_type, bytes body)
{
    answer(self, status, content_type,
           MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY));
}

void reply_constant(request *self, const char *content_type, bytes body, const char *tag)
{
    const char *held = request_header(self, "If-None-Match");
    answer(self, held && strstr(held, tag) ? HTTP_NOT_MODIFIED : HTTP_OK, content_type,
           MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT));
    if (self->response)
        MHD_del_response_header(self->response, "Cache-Control", "no-store");
    reply_header(self, "Cache-Control", "no-cache");
    reply_header(self, "ETag", tag);
}

static int append_text(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

void reply_json(request *self, http_status status, json_t *body)
{
    buffer text = {0};
    if (json_dump_callback(body, append_text, &text, JSON_COMPACT) != 0) {
        status = HTTP_INTERNAL_ERROR;
        buffer_clear(&text);
        buffer_printf(&text, "{\"error\":\"the answer cannot be written as JSON\"}");
    }
    buffer_append(&text, "\n", 1);
    reply_bytes(self, status, "application/json", buffer_bytes(&text));
    buffer_free(&text);
    json_decref(body);
}

bool reply_error(request *self, http_status status, const char *format, ...)
{
    char text[2 * sizeof(error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    secrets_hide(text);
    if (status == HTTP_INTERNAL_ERROR)
        log_error("%s", text);
    reply_json(self, status, json_pack("{so}", "error", json_text(text)));
    return false;
}

bool reply_unless_ok(request *self, registry_result result, const error *err)
{
    static const http_status STATUSES[] = {
        [REGISTRY_NOT_FOUND] = HTTP_NOT_FOUND,
        [REGISTRY_INVALID] = HTTP_BAD_REQUEST,
        [REGISTRY_CONFLICT] = HTTP_CONFLICT,
        [REGISTRY_FAILED] = HTTP_INTERNAL_ERROR,
    };
    return result == REGISTRY_OK || reply_error(self, STATUSES[result], "%s", err->text);
}

typedef struct {
    request *call;
    body_source source;
    body_result result;
    buffer part;
    size_t sent; /* of `part` */
    int64_t next_token_check_us;
} streamed_body;

/* A stream may last for days, so it ends when its token is revoked. */
static bool token_holds(streamed_body *self)
{
    int64_t now_us = clock_boot_us();
    if (now_us < self->next_token_check_us)
        return true;
    self->next_token_check_us = now_us + SECOND_US;
    return credentials_hold(self->call);
}

/* Until there is something to send, or the end. Time spent here is not the client's stalling. */
static void refill(streamed_body *self)
{
    struct MHD_Connection *connection = self->call->connection;
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    buffer_clear(&self->part);
    self->sent = 0;
    while (self->result == BODY_MORE && !self->part.size) {
        error err = {""};
        self->result = self->source.read(self->source.context, &self->part, &err);
        if (self->result == BODY_FAILED && *err.text)
            log_warning("%s: the response was cut off: %s", self->call->route->path, err.text);
        if (!token_holds(self) ||
            (!self->part.size && self->result == BODY_MORE && request_abandoned(self->call))) {
            buffer_clear(&self->part);
            self->result = BODY_FAILED;
        }
    }
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              (unsigned)STALLED_READER_TIMEOUT_S);
}

static ssize_t read_block(void *context, uint64_t position, char *block, size_t capacity)
{
    (void)position;
    streamed_body *self = context;
    if (self->sent == self->part.size)
        refill(self);
    size_t size = MIN(self->part.size - self->sent, capacity);
    if (!size)
        return self->result == BODY_DONE ? MHD_CONTENT_READER_END_OF_STREAM
                                         : MHD_CONTENT_READER_END_WITH_ERROR;
    memcpy(block, self->part.data + self->sent, size);
    self->sent += size;
    return (ssize_t)size;
}

static void close_body(void *context)
{
    streamed_body *self = context;
    self->source.close(self->source.context);
    buffer_free(&self->part);
    free(self);
}

void reply_stream(request *self, const char *content_type, body_source source)
{
    streamed_body *body = memory_copy(&(streamed_body){self, source, BODY_MORE}, sizeof *body);
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, STREAM_BLOCK_SIZE, read_block, body, close_body);
    if (!response)
        close_body(body);
    answer(self, HTTP_OK, content_type, response);
    reply_header(self, "X-Accel-Buffering", "no"); /* or nginx would hold a live stream back */
}
