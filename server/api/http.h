/* The HTTP server: libmicrohttpd with a thread for each connection, so that a slow client holds up
 * only itself. It serves the rows of routes.h.
 */
#pragma once

#include "server/services.h"

#include <limits.h>

typedef struct http_server http_server;

enum { HTTP_MAX_CONNECTIONS = 512 };

/* The paths of PEM files. Both are empty for plain HTTP. */
typedef struct {
    char certificate[PATH_MAX], key[PATH_MAX];
} https_files;

/* Takes the port; 0 picks a free one. Clients that come before http_serve wait for it. */
http_server *http_listen(const endpoint *listen, error *err);
bool http_serve(http_server *self, const https_files *https, const services *parts, error *err);
/* Waits for the handlers that are running, and cuts streams off. Takes NULL. */
void http_stop(http_server *self);

uint16_t http_port(const http_server *self);
