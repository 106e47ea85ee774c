/* The API's tokens. Only their hashes are stored. */
#pragma once

#include "common/base/memory.h"
#include "server/store/registry.h"

/* Each may do all that those before it may. ROLE_NONE needs no token. On disk: never renumbered. */
typedef enum { ROLE_NONE, ROLE_READ, ROLE_WRITE, ROLE_ADMIN } token_role;

/* By role, and ending with NULL. */
extern const char *const ROLE_NAMES[];

typedef struct {
    char name[NAME_SIZE];
    token_role role;
    int64_t created_us;
} token_info;

typedef ARRAY(token_info) token_list;

typedef struct {
    char text[56];
} token_secret;

typedef enum { TOKEN_MUST_BE_NEW, TOKEN_MAY_REPLACE } token_naming;

registry_result registry_create_token(registry *self, const char *name, token_role role,
                                      token_naming naming, int64_t now_us, token_secret *secret,
                                      error *err);
/* Refuses to revoke the last admin token. */
registry_result registry_revoke_token(registry *self, const char *name, error *err);

registry_result registry_find_token(registry *self, const char *secret, token_info *token,
                                    error *err);
/* Appends them all, by name. */
registry_result registry_list_tokens(registry *self, token_list *tokens, error *err);
