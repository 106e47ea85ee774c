#include "server/sink/url.h"

#include <curl/curl.h>
#include <string.h>
#include <strings.h>

enum { MAX_HOSTS = 16 };

#define HOST_ADVICE                                                                                \
    "; in a password, write @ / ? # as %%40 %%2F %%3F %%23, or give it as the secret"

bool url_has_scheme(const char *text, const url_scheme *scheme)
{
    size_t length = strlen(scheme->name);
    return strncasecmp(text, scheme->name, length) == 0 && strncmp(text + length, "://", 3) == 0;
}

static char *decode(const char *text)
{
    char *decoded = curl_easy_unescape(NULL, text, 0, NULL);
    char *copy = text_copy(decoded ? decoded : "");
    curl_free(decoded);
    return copy;
}

static void read_credentials(sink_url *self, char *text)
{
    const char *user = self->scheme->has_tokens && !strchr(text, ':') ? "" : strsep(&text, ":");
    self->user = *user ? decode(user) : NULL;
    self->secret = text && *text ? decode(text) : NULL;
}

static bool read_hosts(sink_url *self, char *text, error *err)
{
    for (const char *next; (next = strsep(&text, ","));) {
        endpoint host;
        if (!*next || !parse_endpoint(next, "", self->scheme->port, &host, err) || host.port == 0)
            return error_set(err, "expected %s://HOST or HOST:PORT" HOST_ADVICE,
                             self->scheme->name);
        if (self->hosts.count == MAX_HOSTS)
            return error_set(err, "more hosts than the limit of %d", MAX_HOSTS);
        array_push(&self->hosts, host);
    }
    return true;
}

static bool read_options(sink_url *self, char *text, error *err)
{
    bool ok = true;
    for (char *value; ok && (value = strsep(&text, "&"));) {
        const char *name = strsep(&value, "=");
        char *decoded = decode(value ? value : "");
        ok = !*name || json_object_set_new(self->options, name, json_string(decoded)) == 0;
        free(decoded);
    }
    return ok || error_set(err, "an option is not UTF-8");
}

static bool read_parts(sink_url *self, char *rest, error *err)
{
    const url_scheme *scheme = self->scheme;
    char *place = strsep(&rest, "?"), *query = rest;
    if (!scheme->is_opaque && scheme->port != 0 && query && strchr(query, '@') &&
        !strchr(place, '/'))
        return error_set(err, "has an @ after its host" HOST_ADVICE);
    char *hosts = scheme->port ? strsep(&place, "/") : "", *at = strrchr(hosts, '@');
    for (size_t length = place ? strlen(place) : 0; length > 1 && place[length - 1] == '/';)
        place[--length] = '\0';
    self->path = decode(place ? place : "");
    if (!scheme->is_opaque && scheme->port != 0 && place && strchr(place, '@'))
        return error_set(err, "has an @ after its host" HOST_ADVICE);
    if (at)
        *at = '\0';
    if (at && !scheme->is_opaque)
        read_credentials(self, hosts);
    hosts = at ? at + 1 : hosts;
    const char *slash = scheme->port && (place || (scheme->is_opaque && query)) ? "/" : "";
    bool hides = scheme->is_opaque && (at || query || (place && *place));
    self->shown = text_format("%s://%s%s%s", scheme->name, hosts, hides ? "/" : slash,
                              hides   ? HIDDEN
                              : place ? place
                                      : "");
    return (scheme->port == 0 || read_hosts(self, hosts, err)) &&
           (scheme->is_opaque || read_options(self, query, err));
}

bool url_read(sink_url *self, const char *text, const url_scheme *scheme, error *err)
{
    *self = (sink_url){.scheme = scheme, .options = json_object()};
    if (scheme->port != 0 && strchr(text, ' '))
        return error_set(err, "holds a space; write it as %%20");
    char *rest = text_copy(text + strlen(scheme->name) + strlen("://"));
    bool ok = read_parts(self, rest, err);
    free(rest);
    if (ok)
        self->text = text_copy(scheme->is_opaque ? text : self->shown);
    return ok;
}

void url_free(sink_url *self)
{
    free(self->hosts.items);
    free(self->path);
    free(self->user);
    free(self->secret);
    json_decref(self->options);
    free(self->text);
    free(self->shown);
}

void url_put_host(buffer *out, const endpoint *host)
{
    buffer_printf(out, strchr(host->host, ':') ? "[%s]:%u" : "%s:%u", host->host, host->port);
}
