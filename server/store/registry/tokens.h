/* The API's tokens. Only their hashes are stored. */
#pragma once

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "server/store/registry.h"

/* ROLE_NONE needs no token. On disk: never renumbered. */
typedef enum { ROLE_NONE, ROLE_DRIVER, ROLE_SEND, ROLE_READ, ROLE_WRITE, ROLE_ADMIN } token_role;

/* By role, and ending with NULL. */
extern const char *const ROLE_NAMES[];

/* Each may do all that those before it may, but a sender sees nothing and a reader sends nothing.
 */
bool role_includes(token_role held, token_role needed);

typedef struct {
    char name[NAME_SIZE];
    char person[NAME_SIZE]; /* whose it is; for ROLE_DRIVER, the driver */
    token_role role;
    int64_t created_us, expires_us; /* 0 for never */
    /* With either of these, it reaches only the vehicles in those groups, or that one vehicle. */
    char groups[VEHICLE_MAX_GROUPS][NAME_SIZE];
    size_t group_count;
    uint32_t vehicle;
} token_info;

typedef ARRAY(token_info) token_list;

static inline bool token_is_limited(const token_info *self)
{
    return self->group_count > 0 || self->vehicle != 0;
}

bool token_reaches(const token_info *self, const vehicle_info *vehicle);

/* A bit for each vehicle's id. Starts zeroed; `free(set.items)` ends it. */
typedef ARRAY(uint8_t) vehicle_set;

void vehicle_set_add(vehicle_set *set, uint32_t vehicle);

static inline bool vehicle_set_has(const vehicle_set *self, uint32_t vehicle)
{
    return vehicle / 8 < self->count && self->items[vehicle / 8] >> (vehicle % 8) & 1;
}

registry_result registry_add_members(registry *self, const char *group, vehicle_set *members,
                                     error *err);
/* Adds all that a limited token reaches. */
registry_result registry_token_reach(registry *self, const token_info *token, vehicle_set *reached,
                                     error *err);

typedef struct {
    char text[56];
} token_secret;

/* A prefix of four characters lets people and secret scanners tell what it is. */
token_secret token_secret_new(const char *prefix);

enum { MAX_TOKENS = 200000 };

typedef enum { TOKEN_MUST_BE_NEW, TOKEN_MAY_REPLACE } token_naming;

registry_result registry_create_token(registry *self, const token_info *token, token_naming naming,
                                      token_secret *secret, error *err);
/* Refuses to revoke the last admin token that has no limit and no end. */
registry_result registry_revoke_token(registry *self, const char *name, error *err);

/* One that has expired is not found. */
registry_result registry_find_token(registry *self, const char *secret, token_info *token,
                                    error *err);
registry_result registry_find_token_by_hash(registry *self, const content_hash *hash,
                                            token_info *token, error *err);
/* Appends them all, by name. */
registry_result registry_list_tokens(registry *self, token_list *tokens, error *err);
