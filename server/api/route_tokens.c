/* Lists, creates and revokes tokens. */
#include "server/api/json_values.h"
#include "server/api/routes.h"

void route_list_tokens(request *call)
{
    token_list tokens = {0};
    error err;
    if (reply_unless_ok(call, registry_list_tokens(request_services(call)->registry, &tokens, &err),
                        &err)) {
        json_t *list = json_array();
        for (size_t i = 0; i < tokens.count; i++) {
            const token_info *token = &tokens.items[i];
            json_array_append_new(list, json_pack("{so ss so}", "name", json_text(token->name),
                                                  "role", ROLE_NAMES[token->role], "created",
                                                  json_time(token->created_us)));
        }
        reply_json(call, HTTP_OK, json_pack("{so}", "tokens", list));
    }
    free(tokens.items);
}

void route_create_token(request *call)
{
    const char *name = NULL, *role_name = ROLE_NAMES[ROLE_READ];
    if (!request_unpack(call, "{ss s?s !}", "name", &name, "role", &role_name))
        return;
    int choice = 0;
    error err;
    if (!parse_choice(role_name, &ROLE_NAMES[ROLE_READ], &choice, &err)) {
        reply_error(call, HTTP_BAD_REQUEST, "role: %s", err.text);
        return;
    }
    token_role role = (token_role)(ROLE_READ + choice);
    token_secret secret;
    registry_result result =
        registry_create_token(request_services(call)->registry, name, role, TOKEN_MUST_BE_NEW,
                              clock_utc_us(), &secret, &err);
    if (reply_unless_ok(call, result, &err))
        reply_json(
            call, HTTP_CREATED,
            json_pack("{ss ss ss}", "name", name, "role", ROLE_NAMES[role], "token", secret.text));
}

void route_revoke_token(request *call)
{
    error err;
    registry_result result =
        registry_revoke_token(request_services(call)->registry, request_path(call, "name"), &err);
    if (reply_unless_ok(call, result, &err))
        reply_json(call, HTTP_OK, json_object());
}
