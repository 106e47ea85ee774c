/* Requests through libcurl to a sink's URL, over one connection that is kept open. */
#pragma once

#include "server/sink/target.h"

#include <curl/curl.h>

typedef struct {
    CURL *curl; /* for options of the caller's own */
    const target_context *context;
    char problem[CURL_ERROR_SIZE];
} transfer;

/* Heeds the option ca_file. Follows no redirect, so that secrets go only where they were sent. */
transfer *transfer_new(const target_context *context);
void transfer_free(transfer *self);

bool transfer_run(transfer *self, error *err);
/* True for a status of 2xx. `headers` are whole lines, up to a NULL. */
bool transfer_post(transfer *self, const char *const *headers, bytes body, error *err);

/* Whether a TCP connection can be made within seconds. It is closed again at once. */
bool transfer_reach(const target_context *context, const endpoint *host, error *err);
