#include "server/api/credentials.h"

#include "server/api/request_state.h"
#include "server/store/registry/sessions.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool refuse_token(request *call, const char *why)
{
    reply_error(call, HTTP_UNAUTHORIZED, "%s", why);
    reply_header(call, "WWW-Authenticate", "Bearer");
    return false;
}

static bool refuse_try(request *call, int64_t wait_us)
{
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%d", (int)(wait_us / SECOND_US) + 1);
    reply_error(call, HTTP_TOO_MANY_TRIES,
                "%d wrong tokens have come from this address; try again in %s s", TRIES_LIMIT,
                seconds);
    reply_header(call, "Retry-After", seconds);
    return false;
}

/* Of IPv6, the first half: one host may hold all the rest. */
static bytes client_network(const request *call)
{
    const struct sockaddr *address =
        MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    if (address->sa_family == AF_INET)
        return (bytes){(const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr, 4};
    const struct in6_addr *ip = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return (bytes){ip->s6_addr, IN6_IS_ADDR_V4MAPPED(ip) ? 16 : 8};
}

static registry_result find_token(const request *call, token_info *token, error *err)
{
    registry *fleet = call->services->registry;
    return call->has_session ? registry_find_session(fleet, call->secret, token, err)
                             : registry_find_token(fleet, call->secret, token, err);
}

bool credentials_hold(const request *call)
{
    return !call->secret || find_token(call, &(token_info){0}, &(error){0}) != REGISTRY_NOT_FOUND;
}

bool credentials_check(request *call, const char *secret)
{
    secret += strspn(secret, " \t");
    free(call->secret);
    call->secret = text_copy_n(secret, strcspn(secret, " \t\r\n"));

    int64_t now_us = clock_boot_us();
    int64_t wait_us = tries_wait_us(call->tries, client_network(call), call->secret, now_us);
    if (wait_us)
        return refuse_try(call, wait_us);
    error err;
    registry_result result = find_token(call, &call->token, &err);
    if (result == REGISTRY_NOT_FOUND) {
        tries_note_wrong(call->tries, client_network(call), call->secret, now_us);
        return refuse_token(call, err.text);
    }
    if (result == REGISTRY_OK)
        tries_note_right(call->tries, call->secret);
    return reply_unless_ok(call, result, &err);
}

bool credentials_from_own_page(request *call)
{
    const char *site = request_header(call, "Sec-Fetch-Site");
    if (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0)
        return reply_error(call, HTTP_FORBIDDEN, "another site may not use the console's sign-in");
    return strcmp(call->route->method, "GET") == 0 || request_header(call, "X-Caravan-Console") ||
           reply_error(call, HTTP_FORBIDDEN,
                       "a change with the console's sign-in needs the header X-Caravan-Console");
}

cookie_name credentials_cookie_name(request *call)
{
    cookie_name name = {"caravan_session"};
    const char *host = request_header(call, "Host"), *colon = host ? strrchr(host, ':') : NULL;
    if (colon && !strchr(colon, ']'))
        snprintf(name.text, sizeof name.text, "caravan_session_%lu", strtoul(colon + 1, NULL, 10));
    return name;
}

const char *credentials_cookie(request *call)
{
    return MHD_lookup_connection_value(call->connection, MHD_COOKIE_KIND,
                                       credentials_cookie_name(call).text);
}

bool credentials_read(request *call)
{
    static const char SCHEME[] = "Bearer ";
    const char *header = request_header(call, "Authorization");
    if (header && strncasecmp(header, SCHEME, strlen(SCHEME)) == 0)
        return credentials_check(call, header + strlen(SCHEME));
    const char *cookie = credentials_cookie(call);
    call->has_session = cookie != NULL;
    if (cookie)
        return credentials_from_own_page(call) && credentials_check(call, cookie);
    return refuse_token(call, "a token is needed: set CARAVAN_TOKEN, or send \"Authorization: "
                              "Bearer TOKEN\"; the first is in the server's admin.token");
}
