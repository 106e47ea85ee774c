#include "server/store/registry/keys.h"

#include "common/base/random.h"
#include "server/store/registry/database.h"

#include <stdio.h>
#include <string.h>

#define SELECT_KEY "SELECT vehicle, name, generation, state, secret FROM keys "

static bool read_key(sql *db, sql_row *row, key_info *key)
{
    if (!sql_next(db, row))
        return false;
    bytes secret = sql_column_bytes(row, 4);
    *key = (key_info){.vehicle = (uint32_t)sql_column_int(row, 0),
                      .generation = (uint32_t)sql_column_int(row, 2),
                      .is_next = sql_column_int32(row, 3) == KEY_NEXT,
                      .size = secret.size <= KEY_MAX_SIZE ? secret.size : 0};
    COPY_COLUMN(key->name, row, 1);
    if (key->size)
        memcpy(key->secret, secret.data, key->size);
    sql_end(row);
    return true;
}

static bool read_key_in_state(sql *db, uint32_t vehicle, key_state state, key_info *key)
{
    sql_row *row = sql_query(db, SELECT_KEY "WHERE vehicle = ? AND state = ?", sql_int(vehicle),
                             sql_int(state));
    return read_key(db, row, key);
}

registry_result registry_find_key(registry *self, const char *name, uint32_t generation,
                                  key_info *key, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(db, SELECT_KEY "WHERE name = ? AND generation = ?", sql_text(name),
                             sql_int(generation));
    registry_result result = REGISTRY_OK;
    if (!read_key(db, row, key))
        result =
            refuse(REGISTRY_NOT_FOUND, err, "no key was issued under that name and generation");
    else if (!key->size)
        result = refuse(REGISTRY_NOT_FOUND, err, "that key was revoked, replaced or rotated");
    return registry_end_read(self, result, err);
}

static registry_result get_key(registry *self, uint32_t vehicle, key_state state, key_info *key,
                               error *err)
{
    error_format(err, "the vehicle has no such key");
    bool found = read_key_in_state(registry_begin_read(self), vehicle, state, key);
    return registry_end_read(self, found ? REGISTRY_OK : REGISTRY_NOT_FOUND, err);
}

registry_result registry_current_key(registry *self, uint32_t vehicle, key_info *key, error *err)
{
    return get_key(self, vehicle, KEY_CURRENT, key, err);
}

registry_result registry_next_key(registry *self, uint32_t vehicle, key_info *key, error *err)
{
    return get_key(self, vehicle, KEY_NEXT, key, err);
}

/* The generation passes all that the name has had, and all that the vehicle has had. */
static void add_key(sql *db, uint32_t vehicle, const char *name, key_state state)
{
    uint8_t secret[KEY_MAX_SIZE];
    /* Stock CoAP clients take a key's bytes as an argument, which a shell must be able to pass. */
    do
        random_secure(secret, sizeof secret);
    while (memchr(secret, '\0', sizeof secret) || memchr(secret, '\n', sizeof secret));
    sql_run(db,
            "INSERT INTO keys VALUES (?1, 1 + (SELECT coalesce(max(generation), 0) FROM"
            " (SELECT generation FROM keys WHERE name = ?1"
            " UNION ALL SELECT generation FROM keys WHERE vehicle = ?2) AS past), ?2, ?3, ?4)",
            sql_text(name), sql_int(vehicle), sql_int(state),
            sql_blob((bytes){secret, sizeof secret}));
}

static void retire_keys(sql *db, uint32_t vehicle)
{
    sql_run(db, "UPDATE keys SET state = ?, secret = NULL WHERE vehicle = ?", sql_int(KEY_RETIRED),
            sql_int(vehicle));
    sql_run(db, "DELETE FROM running WHERE vehicle = ?", sql_int(vehicle)); /* that unit's word */
}

void issue_key(sql *db, uint32_t vehicle, const char *vehicle_name)
{
    static const char SYNTAX_IN_CONFIG_OR_IDENTITY[] = ";#\"':";
    static const char NO_BREAK_SPACE[] = "\xC2\xA0";
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s", vehicle_name);
    for (char *at = name; (at = strpbrk(at, SYNTAX_IN_CONFIG_OR_IDENTITY));)
        *at = '_';
    for (char *at = name; (at = strstr(at, NO_BREAK_SPACE));) /* a config reads it as a space */
        memset(at, '_', strlen(NO_BREAK_SPACE));
    retire_keys(db, vehicle);
    add_key(db, vehicle, name, KEY_CURRENT);
}

registry_result registry_revoke(registry *self, uint32_t vehicle, error *err)
{
    retire_keys(registry_begin_change(self), vehicle);
    return registry_end_change(self, REGISTRY_OK, err);
}

registry_result registry_replace_key(registry *self, const vehicle_info *vehicle, error *err)
{
    issue_key(registry_begin_change(self), vehicle->id, vehicle->name);
    return registry_end_change(self, REGISTRY_OK, err);
}

registry_result registry_rotate_keys(registry *self, const uint32_t *vehicles, size_t count,
                                     error *err)
{
    sql *db = registry_begin_change(self);
    for (size_t i = 0; i < count; i++) {
        key_info current, next;
        if (read_key_in_state(db, vehicles[i], KEY_CURRENT, &current) &&
            !read_key_in_state(db, vehicles[i], KEY_NEXT, &next))
            add_key(db, vehicles[i], current.name, KEY_NEXT);
    }
    return registry_end_change(self, REGISTRY_OK, err);
}
