/* A request, as the framework's own files see it. */
#pragma once

#include "server/api/body_limits.h"
#include "server/api/request.h"
#include "server/api/tries.h"

#include <microhttpd.h>
#include <stdatomic.h>

enum { IDLE_TIMEOUT_S = 60, STALLED_READER_TIMEOUT_S = 3600, PATH_MAX_PARAMETERS = 4 };

typedef struct {
    const char *method, *path;
    token_role role;
    size_t max_body;
    void (*handle)(request *call);
    bool is_for_groups;
} route;

struct request {
    struct MHD_Connection *connection;
    const services *services;
    const atomic_bool *stopping;
    tries *tries;
    body_budget *bodies;

    const route *route;
    struct {
        char *name, *value;
    } parameters[PATH_MAX_PARAMETERS];
    size_t parameter_count;
    token_info token;
    char *secret;
    bool has_session;        /* `secret` is a session's, and not a token's */
    vehicle_set reach;       /* of a limited token */
    uint64_t reach_revision; /* one more than the register's, when that was read */
    char *path;
    const char *logged_path;

    buffer body;
    size_t discarded; /* of the body of a request that is refused */
    json_t *parsed;

    struct MHD_Response *response; /* once answered */
    http_status status;
};

bool request_is_secure(const request *self);
/* Finds the route and checks the token, or answers with an error. */
bool request_admit(request *self, const char *method, const char *path);
/* Checks the token's role and limits against the route, or answers with an error. */
bool request_permit(request *self);
/* After the handler. */
void request_log_change(const request *call);
void request_free(request *self);
