#include "server/store/registry/tokens.h"

#include "common/base/random.h"
#include "server/store/registry/database.h"

#include <stdio.h>
#include <string.h>

#define SELECT_TOKEN                                                                               \
    "SELECT name, person, role, created_us, expires_us, vehicle, group_names FROM tokens "

const char *const ROLE_NAMES[] = {"none", "driver", "send", "read", "write", "admin", NULL};

bool role_includes(token_role held, token_role needed)
{
    bool is_about_sending = held == ROLE_SEND || needed == ROLE_SEND;
    return held == needed || (is_about_sending ? held >= ROLE_WRITE : held > needed);
}

bool token_reaches(const token_info *self, const vehicle_info *vehicle)
{
    for (size_t i = 0; i < self->group_count; i++)
        for (size_t j = 0; j < vehicle->group_count; j++)
            if (strcasecmp(self->groups[i], vehicle->groups[j]) == 0)
                return true;
    return !token_is_limited(self) || self->vehicle == vehicle->id;
}

void vehicle_set_add(vehicle_set *set, uint32_t vehicle)
{
    while (set->count <= vehicle / 8)
        array_push(set, 0);
    set->items[vehicle / 8] |= (uint8_t)(1 << vehicle % 8);
}

registry_result registry_add_members(registry *self, const char *group, vehicle_set *members,
                                     error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row =
        sql_query(db, "SELECT vehicle FROM memberships WHERE group_name = ?", sql_text(group));
    while (sql_next(db, row))
        vehicle_set_add(members, (uint32_t)sql_column_int(row, 0));
    return registry_end_read(self, REGISTRY_OK, err);
}

registry_result registry_token_reach(registry *self, const token_info *token, vehicle_set *reached,
                                     error *err)
{
    if (token->vehicle)
        vehicle_set_add(reached, token->vehicle);
    registry_result result = REGISTRY_OK;
    for (size_t i = 0; result == REGISTRY_OK && i < token->group_count; i++)
        result = registry_add_members(self, token->groups[i], reached, err);
    return result;
}

/* A slash, which no name holds, follows each group. */
static token_info token_in(sql_row *row)
{
    token_info token = {.role = (token_role)CLAMP(sql_column_int32(row, 2), 0, ROLE_ADMIN),
                        .created_us = sql_column_int(row, 3),
                        .expires_us = sql_column_int(row, 4),
                        .vehicle = (uint32_t)sql_column_int(row, 5)};
    COPY_COLUMN(token.name, row, 0);
    COPY_COLUMN(token.person, row, 1);
    for (const char *at = sql_column_text(row, 6), *end;
         (end = strchr(at, '/')) && token.group_count < VEHICLE_MAX_GROUPS; at = end + 1)
        snprintf(token.groups[token.group_count++], NAME_SIZE, "%.*s", (int)(end - at), at);
    return token;
}

token_secret token_secret_new(const char *prefix)
{
    token_secret secret;
    snprintf(secret.text, sizeof secret.text, "%.4s", prefix);
    uint8_t random[24];
    random_secure(random, sizeof random);
    hex_format((bytes){random, sizeof random}, secret.text + strlen(secret.text));
    return secret;
}

/* A misspelt group would leave the token with nothing to see. */
static registry_result check_token(sql *db, const token_info *token, token_naming naming,
                                   error *err)
{
    if (!check_name("name", token->name, err) || !check_name("person", token->person, err))
        return REGISTRY_INVALID;
    for (size_t i = 0; i < token->group_count; i++)
        if (!sql_run(db, "SELECT 1 FROM memberships WHERE group_name = ? LIMIT 1",
                     sql_text(token->groups[i])))
            return refuse(REGISTRY_NOT_FOUND, err, "no vehicle is in the group \"%s\"",
                          token->groups[i]);
    if (naming == TOKEN_MUST_BE_NEW &&
        sql_run(db, "SELECT 1 FROM tokens WHERE name = ?", sql_text(token->name)))
        return refuse(REGISTRY_CONFLICT, err,
                      "a token is already called \"%s\"; revoke it, or choose another name",
                      token->name);
    if (naming == TOKEN_MUST_BE_NEW && sql_run(db, "SELECT count(*) FROM tokens") >= MAX_TOKENS)
        return refuse(REGISTRY_CONFLICT, err, "a server has at most %d tokens; revoke unused ones",
                      MAX_TOKENS);
    return REGISTRY_OK;
}

registry_result registry_create_token(registry *self, const token_info *token, token_naming naming,
                                      token_secret *secret, error *err)
{
    *secret = token_secret_new("crv_");
    content_hash hash = hash_bytes(bytes_of_text(secret->text));
    buffer groups = {0};
    for (size_t i = 0; i < token->group_count; i++)
        buffer_printf(&groups, "%s/", token->groups[i]);
    sql *db = registry_begin_change(self);
    registry_result result = check_token(db, token, naming, err);
    sql_run(db, "DELETE FROM tokens WHERE name = ?", sql_text(token->name));
    if (result == REGISTRY_OK)
        sql_run(db, "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?)", sql_text(token->name),
                sql_text(token->person), sql_int(token->role), sql_blob(hash_view(&hash)),
                sql_int(token->created_us), sql_int(token->expires_us), sql_int(token->vehicle),
                sql_text(buffer_text(&groups)));
    buffer_free(&groups);
    return registry_end_change(self, result, err);
}

registry_result registry_revoke_token(registry *self, const char *name, error *err)
{
    sql *db = registry_begin_change(self);
    registry_result result = REGISTRY_OK;
    if (!sql_run(db, "DELETE FROM tokens WHERE name = ? RETURNING 1", sql_text(name)))
        result = refuse(REGISTRY_NOT_FOUND, err,
                        "no token has that name; \"caravan token list\" shows the names");
    else if (!sql_run(db,
                      "SELECT 1 FROM tokens WHERE role = ? AND expires_us = 0 AND vehicle = 0"
                      " AND group_names = ''",
                      sql_int(ROLE_ADMIN)))
        result = refuse(
            REGISTRY_CONFLICT, err,
            "\"%s\" is the last admin token without limits or an end; create another first", name);
    return registry_end_change(self, result, err);
}

registry_result registry_find_token(registry *self, const char *secret, token_info *token,
                                    error *err)
{
    content_hash hash = hash_bytes(bytes_of_text(secret));
    return registry_find_token_by_hash(self, &hash, token, err);
}

registry_result registry_find_token_by_hash(registry *self, const content_hash *hash,
                                            token_info *token, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, SELECT_TOKEN "WHERE hash = ?", sql_blob(hash_view(hash)));
    registry_result result = refuse(REGISTRY_NOT_FOUND, err, "the token is unknown or revoked");
    for (; sql_next(db, row); result = REGISTRY_OK)
        *token = token_in(row);
    if (result == REGISTRY_OK && token->expires_us && token->expires_us <= clock_utc_us())
        result = refuse(REGISTRY_NOT_FOUND, err, "the token has expired; ask an admin for another");
    return registry_end_read(self, result, err);
}

registry_result registry_list_tokens(registry *self, token_list *tokens, error *err)
{
    sql *db = registry_begin_read(self);
    for (sql_row *row = sql_query(db, SELECT_TOKEN "ORDER BY name"); sql_next(db, row);)
        array_push(tokens, token_in(row));
    return registry_end_read(self, REGISTRY_OK, err);
}
