/* Matches a request to its row in routes.h, and checks that its token may use it. */
#include "server/api/credentials.h"
#include "server/api/request_state.h"
#include "server/api/routes.h"

#include <string.h>

#define ROUTE_ROW(method, path, role, max_body, name)                                              \
    {#method, path, (role) & ~FOR_GROUPS, max_body, route_##name, ((role)&FOR_GROUPS) != 0},
static const route TABLE[] = {ROUTES(ROUTE_ROW)};

/* Where `call` is given, keeps what stands for each "{name}". */
static bool path_matches(const char *pattern, const char *path, request *call)
{
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t name_length = strcspn(++pattern, "}"), value_length = strcspn(path, "/");
        if (!value_length)
            return false;
        if (call && call->parameter_count < PATH_MAX_PARAMETERS) {
            call->parameters[call->parameter_count].name = text_copy_n(pattern, name_length);
            call->parameters[call->parameter_count++].value = text_copy_n(path, value_length);
        }
        pattern += name_length + 1;
        path += value_length;
    }
    return !*path || strcmp(path, "/") == 0;
}

static bool find_route(request *self, const char *method, const char *path)
{
    buffer allowed = {0};
    for (const route *row = TABLE; row < TABLE + COUNT_OF(TABLE) && !self->route; row++) {
        if (!path_matches(row->path, path, NULL))
            continue;
        buffer_printf(&allowed, "%s%s", allowed.size ? ", " : "", row->method);
        if (strcmp(row->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0)
            self->route = row;
    }
    if (self->route) {
        path_matches(self->route->path, path, self);
    } else if (allowed.size) {
        reply_error(self, HTTP_WRONG_METHOD, "%.200s takes %s, not %.20s", path,
                    buffer_text(&allowed), method);
        reply_header(self, "Allow", buffer_text(&allowed));
    } else {
        reply_error(self, HTTP_NOT_FOUND,
                    "there is no %.200s; /api/v1/openapi.json lists the routes", path);
    }
    buffer_free(&allowed);
    return self->route != NULL;
}

/* Phone apps can be given only a URL. It ends up in logs, so it may hold only a sender's token. */
static bool authenticate(request *self)
{
    const char *in_url = self->route->role == ROLE_SEND ? request_query(self, "token") : NULL;
    if (!in_url)
        return credentials_read(self);
    return credentials_check(self, in_url) &&
           (self->token.role == ROLE_SEND ||
            reply_error(self, HTTP_FORBIDDEN, "only a token of the role send may stand in a URL"));
}

bool request_admit(request *self, const char *method, const char *path)
{
    self->path = text_copy(path);
    return find_route(self, method, path) &&
           (self->route->role == ROLE_NONE || (authenticate(self) && request_permit(self)));
}
