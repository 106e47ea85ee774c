/* A sink's URL: SCHEME://[USER[:SECRET]@]HOST[:PORT][,HOST...][/PATH][?OPTION=VALUE&...]
 *
 * A list of brokers is no URL to libcurl's parser. No error quotes any of it, since a mistyped URL
 * can have its password anywhere.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "common/config/quantity.h"

#include <jansson.h>

#define HIDDEN "(hidden)"

typedef struct {
    const char *name;
    uint16_t port; /* 0 where it has no host */
    bool has_tls;
    bool is_opaque;  /* all but the host is the receiver's business, and may be its secret */
    bool has_tokens; /* WORD@HOST gives a secret, not a user */
} url_scheme;

bool url_has_scheme(const char *text, const url_scheme *scheme);

typedef struct {
    const url_scheme *scheme;
    ARRAY(endpoint) hosts;
    char *path;          /* decoded, without the slashes around it; a file's has its first */
    char *user, *secret; /* NULL for none */
    json_t *options;
    char *text;  /* without those three, unless it is opaque */
    char *shown; /* without anything secret */
} sink_url;

/* Free it after a failure too. */
bool url_read(sink_url *self, const char *text, const url_scheme *scheme, error *err);
void url_free(sink_url *self);

/* Appends HOST:PORT. */
void url_put_host(buffer *out, const endpoint *host);
