/* Signs a browser in and out, and tells it who it is. */
#include "server/api/access/token_json.h"
#include "server/api/credentials.h"
#include "server/api/request_state.h"
#include "server/api/routes.h"
#include "server/store/registry/sessions.h"
#include "server/text/json_values.h"

#include <string.h>

static void reply_session(request *call, const token_info *token)
{
    const console_settings *console = request_services(call)->console;
    json_t *who = token ? token_json(request_services(call)->registry, token) : json_null();
    /* The URL may hold a key. */
    json_t *tiles = token && *console->tile_url
                        ? json_pack("{so so}", "url", json_text(console->tile_url), "credit",
                                    json_text(console->tile_credit))
                        : json_null();
    reply_json(call, HTTP_OK, json_pack("{so so}", "token", who, "tiles", tiles));
}

/* The page's origin tells of HTTPS also where a proxy ends it. */
static void set_cookie(request *call, const char *value, int life_s)
{
    const char *origin = request_header(call, "Origin");
    bool secure = request_is_secure(call) || (origin && strncmp(origin, "https:", 6) == 0);
    char *cookie =
        text_format("%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                    credentials_cookie_name(call).text, value, life_s, secure ? "; Secure" : "");
    reply_header(call, "Set-Cookie", cookie);
    free(cookie);
}

void route_get_session(request *call)
{
    if (!credentials_cookie(call) && !request_header(call, "Authorization"))
        reply_session(call, NULL);
    else if (credentials_read(call))
        reply_session(call, request_token(call));
    else if (call->status == HTTP_UNAUTHORIZED)
        set_cookie(call, "", 0);
}

void route_sign_in(request *call)
{
    const char *secret = NULL;
    if (!credentials_from_own_page(call) || !request_unpack(call, "{ss !}", "token", &secret) ||
        !credentials_check(call, secret))
        return;
    token_secret session;
    error err;
    registry_result result = registry_open_session(request_services(call)->registry, call->secret,
                                                   clock_utc_us(), &session, &err);
    if (!reply_unless_ok(call, result, &err))
        return;
    tries_note_right(call->tries, session.text);
    reply_session(call, request_token(call));
    set_cookie(call, session.text, SESSION_LIFE_S);
}

void route_sign_out(request *call)
{
    const char *session = credentials_cookie(call);
    registry *fleet = request_services(call)->registry;
    error err;
    if (!credentials_from_own_page(call) ||
        (session && !reply_unless_ok(call, registry_close_session(fleet, session, &err), &err)))
        return;
    reply_session(call, NULL);
    set_cookie(call, "", 0);
}
