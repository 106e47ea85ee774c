/* One HTTP request, as a route's handler sees it.
 *
 * Each connection has a thread of its own, so a handler may block. By the time it runs, the token
 * and role are checked and the whole body is in memory. It answers exactly once, with a reply_*
 * call. A helper that gives false or NULL has already answered with an error: just return.
 */
#pragma once

#include "common/base/memory.h"
#include "server/services.h"
#include "server/store/registry/tokens.h"

#include <jansson.h>

typedef struct request request;

typedef enum {
    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_NOT_MODIFIED = 304,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_TOO_MANY_TRIES = 429,
    HTTP_INTERNAL_ERROR = 500,
    HTTP_UNAVAILABLE = 503,
    HTTP_DISK_FULL = 507,
} http_status;

/* All text is borrowed until the handler returns. */

const services *request_services(const request *self);
const token_info *request_token(const request *self);
/* What stands for "{name}" in the route's path. */
const char *request_path(const request *self, const char *name);
/* NULL if absent. */
const char *request_header(const request *self, const char *name);
const char *request_query(const request *self, const char *name);
/* The `index`th value of a parameter that may be given many times; NULL past the last. */
const char *request_query_at(const request *self, const char *name, size_t index);
/* These leave `value` as it is where the parameter is absent. A bare switch is on. */
bool request_query_integer(request *self, const char *name, int64_t min, int64_t max,
                           int64_t *value);
bool request_query_switch(request *self, const char *name, bool *value);

bytes request_body(const request *self);
/* Reads the body as JSON by json_unpack's `format`. No body is an empty object. */
bool request_unpack(request *self, const char *format, ...);

enum { FORM_MAX_PARAMETERS = 1000 };

/* The query's parameters, and a form's in the body, as a new object of texts. It stops at the first
 * one past the limit. */
json_t *request_form(const request *self, bool with_body);

/* A token may be limited to some vehicles. The router then refuses it every route but those below
 * /vehicles/{name}, where it checks the vehicle, and those marked FOR_GROUPS, which use these. */

/* The vehicle called `name`, if the token reaches it; else answers 404. */
bool request_vehicle(request *self, const char *name, vehicle_info *vehicle);
/* Quick enough for each of a fleet's vehicles, and also for a streamed body. Never answers. */
bool request_may_see(request *self, uint32_t vehicle);
/* As registry_next_vehicle, among those that the token reaches. Never answers. */
registry_result request_next_vehicle(request *self, const char *after, const char *group,
                                     vehicle_info *vehicle, error *err);
/* Whether the token reaches a vehicle of that group; else answers 404. True for NULL. */
bool request_knows_group(request *self, const char *group);
/* For a part of a route that needs more than the route does. `what` names it in the error. */
bool request_has_role(request *self, token_role needed, const char *what);
bool request_spans_fleet(request *self, const char *what);

/* Every change is logged with its path. This literal stands for one that must not be kept. */
void request_log_as(request *self, const char *path);

/* Whether the client has gone or the server is stopping. A handler that waits asks every second. */
bool request_abandoned(const request *self);

/* Takes `body`. */
void reply_json(request *self, http_status status, json_t *body);
/* Copies `body`. */
void reply_bytes(request *self, http_status status, const char *content_type, bytes body);
/* For a `body` that never changes or goes away. A client that has the ETag `tag` keeps its copy. */
void reply_constant(request *self, const char *content_type, bytes body, const char *tag);
/* {"error": "..."}, in words that the `caravan` command shows as they are. Gives false. */
bool reply_error(request *self, http_status status, const char *format, ...) PRINTF_LIKE(3);
/* Gives true for REGISTRY_OK; else answers with the error that fits. */
bool reply_unless_ok(request *self, registry_result result, const error *err);
/* After a reply_* call. */
void reply_header(request *self, const char *name, const char *value);

typedef enum { BODY_MORE, BODY_DONE, BODY_FAILED } body_result;

typedef struct {
    /* Appends the next part to the empty `part`, which is sent at once. It may wait up to a second
     * and may append nothing. It is not called while the client is slow to read. */
    body_result (*read)(void *context, buffer *part, error *err);
    /* Called once, however the response ends. */
    void (*close)(void *context);
    void *context;
} body_source;

/* Answers 200 with a chunked body. Only BODY_DONE sends the closing chunk, so a client can tell a
 * response that failed, or that the server's end cut off, from a whole one. */
void reply_stream(request *self, const char *content_type, body_source source);
