/* The server's HTTP API, for the commands that use it.
 *
 *     client server = {0};
 *     command_spec spec = {..., .shared_options = CLIENT_OPTIONS(&server)};
 *     options_parse(&spec, argc, argv);
 *     url_path(&path, "/vehicles/%s/samples", name);
 *     url_query(&path, "from", from);
 *     ok = client_stream(&server, buffer_text(&path), body_to_stdout, NULL, &err);
 *     client_close(&server);
 *
 * An error is the server's own words, or says what to check.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/cli/options.h"

#include <jansson.h>

/* Starts zeroed. For one thread at a time; calls share a connection. */
typedef struct {
    const char *url, *token; /* NULL: CARAVAN_URL and CARAVAN_TOKEN */
    long status;             /* of the latest response; 0 if none came */
    void *connection;
} client;

#define CLIENT_DEFAULT_URL "http://127.0.0.1:8080"

/* clang-format off */
#define CLIENT_OPTIONS(self) (const option_spec[]){ \
    {"url", "URL", "the server; else CARAVAN_URL, or " CLIENT_DEFAULT_URL, .text = &(self)->url}, \
    {"token", "TOKEN", "an API token; else CARAVAN_TOKEN", .text = &(self)->token}, \
    {0}}
/* clang-format on */

void client_close(client *self);

/* Starts `path` anew, below /api/v1. `pattern` knows only %s, and escapes what it puts there. */
void url_path(buffer *path, const char *pattern, ...) PRINTF_LIKE(2);
/* Adds a parameter, unless `value` is NULL. */
void url_query(buffer *path, const char *name, const char *value);

/* Takes `body`, which may be NULL. Gives the JSON answer for the caller to json_decref, or NULL. */
json_t *client_call(client *self, const char *method, const char *path, json_t *body, error *err);
/* The same, for a POST of raw bytes. */
json_t *client_post_bytes(client *self, const char *path, bytes body, error *err);

/* Takes the next bytes of a body, cut anywhere. False ends the call, with that error. */
typedef bool body_reader(void *context, bytes part, error *err);
/* Writes and flushes. */
body_reader body_to_stdout;

/* A GET whose body is handed on as it comes, for however long. Fails if it is cut off; `status` is
 * then 200. */
bool client_stream(client *self, const char *path, body_reader *read, void *context, error *err);
