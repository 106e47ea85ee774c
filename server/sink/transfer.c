#include "server/sink/transfer.h"

#include "common/version.h"

#include <pthread.h>

static size_t discard(char *data, size_t size, size_t count, void *context)
{
    (void)data, (void)context;
    return size * count;
}

static int is_stopping(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return ((const transfer *)context)->context->stopping;
}

static void start_library(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

transfer *transfer_new(const target_context *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    transfer *self = memory_new(1, sizeof *self);
    self->context = context;
    CURL *curl = self->curl = curl_easy_init();
    if (!curl)
        abort(); /* out of memory */
    curl_easy_setopt(curl, CURLOPT_URL, context->settings->url.text);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "caravan/" CARAVAN_VERSION);
    if (!getenv("no_proxy") && !getenv("NO_PROXY")) /* a proxy's loopback is not ours */
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "localhost,127.0.0.1,::1");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 2L * CONNECT_PATIENCE_S);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)SEND_PATIENCE_S);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, self->problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopping);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    const char *authorities = settings_option(context->settings, "ca_file", NULL);
    if (authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    return self;
}

void transfer_free(transfer *self)
{
    curl_easy_cleanup(self->curl);
    free(self);
}

bool transfer_run(transfer *self, error *err)
{
    CURLcode code = curl_easy_perform(self->curl);
    return code == CURLE_OK ||
           error_set(err, "%s", *self->problem ? self->problem : curl_easy_strerror(code));
}

bool transfer_post(transfer *self, const char *const *headers, bytes body, error *err)
{
    struct curl_slist *lines = curl_slist_append(NULL, "Expect:");
    for (; *headers; headers++)
        lines = curl_slist_append(lines, *headers);
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, lines);
    curl_easy_setopt(self->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    curl_easy_setopt(self->curl, CURLOPT_POSTFIELDS, body.data);
    bool ok = transfer_run(self, err);
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(lines);
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    return ok && (status / 100 == 2 ||
                  error_set(err, "it answered with the status %ld%s", status,
                            status / 100 == 3 ? "; give the URL that it redirects to" : ""));
}

bool transfer_reach(const target_context *context, const endpoint *host, error *err)
{
    buffer place = {0};
    url_put_host(&place, host);
    transfer *self = transfer_new(context);
    curl_easy_setopt(self->curl, CURLOPT_URL, buffer_text(&place));
    curl_easy_setopt(self->curl, CURLOPT_DEFAULT_PROTOCOL, "http");
    curl_easy_setopt(self->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(self->curl, CURLOPT_CONNECT_ONLY, 1L);
    bool ok = transfer_run(self, err);
    transfer_free(self);
    buffer_free(&place);
    return ok;
}
