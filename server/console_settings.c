#include "server/console_settings.h"

#include <stdio.h>
#include <string.h>

static const char HOST_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-:";

static bool keep(char target[TILE_TEXT_SIZE], const char *text, error *err)
{
    return snprintf(target, TILE_TEXT_SIZE, "%s", text) < TILE_TEXT_SIZE ||
           error_set(err, "longer than the limit of %d bytes", TILE_TEXT_SIZE - 1);
}

/* No error quotes the URL, which may hold a key. */
bool console_set_tile_url(console_settings *self, const char *url, error *err)
{
    *self->tile_url = *self->tile_origin = '\0';
    if (!*url)
        return true;
    int scheme_length = strncmp(url, "https://", 8) == 0 ? 8 : strncmp(url, "http://", 7) ? 0 : 7;
    bool has_mirrors = strncmp(url + scheme_length, "{s}.", 4) == 0;
    const char *host = url + scheme_length + (has_mirrors ? 4 : 0);
    int host_length = (int)strspn(host, HOST_CHARACTERS);
    if (!scheme_length || !host_length || host[host_length] != '/' || !strstr(url, "{z}") ||
        !strstr(url, "{x}") || !strstr(url, "{y}"))
        return error_set(err, "expected a URL such as https://HOST/{z}/{x}/{y}.png");
    snprintf(self->tile_origin, TILE_TEXT_SIZE, "%.*s%s%.*s", scheme_length, url,
             has_mirrors ? "*." : "", host_length, host);
    return keep(self->tile_url, url, err);
}

bool console_set_tile_credit(console_settings *self, const char *credit, error *err)
{
    return keep(self->tile_credit, credit, err);
}
