#include "server/store/registry/tokens.h"

#include "common/base/random.h"
#include "server/store/registry/database.h"

#include <stdio.h>
#include <string.h>

#define SELECT_TOKEN "SELECT name, role, created_us FROM tokens "

const char *const ROLE_NAMES[] = {"none", "read", "write", "admin", NULL};

static token_info token_in(sqlite3_stmt *row)
{
    token_info token = {.role = (token_role)CLAMP(sqlite3_column_int(row, 1), 0, ROLE_ADMIN),
                        .created_us = sqlite3_column_int64(row, 2)};
    COPY_COLUMN(token.name, row, 0);
    return token;
}

/* The prefix lets people and secret scanners tell what it is. */
static token_secret new_secret(void)
{
    token_secret secret = {"crv_"};
    uint8_t random[24];
    random_secure(random, sizeof random);
    hex_format((bytes){random, sizeof random}, secret.text + strlen(secret.text));
    return secret;
}

registry_result registry_create_token(registry *self, const char *name, token_role role,
                                      token_naming naming, int64_t now_us, token_secret *secret,
                                      error *err)
{
    if (!check_name("name", name, err))
        return REGISTRY_INVALID;
    *secret = new_secret();
    content_hash hash = hash_bytes(bytes_of_text(secret->text));
    sql *db = registry_begin_change(self);
    registry_result result = REGISTRY_OK;
    if (naming == TOKEN_MUST_BE_NEW &&
        sql_run(db, "SELECT 1 FROM tokens WHERE name = ?", sql_text(name)))
        result =
            refuse(REGISTRY_CONFLICT, err,
                   "a token is already called \"%s\"; revoke it, or choose another name", name);
    else
        sql_run(db, "REPLACE INTO tokens VALUES (?, ?, ?, ?)", sql_text(name), sql_int(role),
                sql_blob(hash_view(&hash)), sql_int(now_us));
    return registry_end_change(self, result, err);
}

registry_result registry_revoke_token(registry *self, const char *name, error *err)
{
    sql *db = registry_begin_change(self);
    registry_result result = REGISTRY_OK;
    if (!sql_run(db, "DELETE FROM tokens WHERE name = ? RETURNING 1", sql_text(name)))
        result = refuse(REGISTRY_NOT_FOUND, err,
                        "no token has that name; \"caravan token list\" shows the names");
    else if (!sql_run(db, "SELECT 1 FROM tokens WHERE role = ?", sql_int(ROLE_ADMIN)))
        result = refuse(REGISTRY_CONFLICT, err,
                        "\"%s\" is the last admin token; create another first", name);
    return registry_end_change(self, result, err);
}

registry_result registry_find_token(registry *self, const char *secret, token_info *token,
                                    error *err)
{
    content_hash hash = hash_bytes(bytes_of_text(secret));
    sql *db = registry_begin_read(self);
    sqlite3_stmt *row = sql_query(db, SELECT_TOKEN "WHERE hash = ?", sql_blob(hash_view(&hash)));
    registry_result result = refuse(REGISTRY_NOT_FOUND, err, "the token is unknown or revoked");
    for (; sql_next(db, row); result = REGISTRY_OK)
        *token = token_in(row);
    return registry_end_read(self, result, err);
}

registry_result registry_list_tokens(registry *self, token_list *tokens, error *err)
{
    sql *db = registry_begin_read(self);
    for (sqlite3_stmt *row = sql_query(db, SELECT_TOKEN "ORDER BY name"); sql_next(db, row);)
        array_push(tokens, token_in(row));
    return registry_end_read(self, REGISTRY_OK, err);
}
