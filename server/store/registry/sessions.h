/* Browsers' sign-ins. A session has its token's rights, and ends with it. Only hashes are stored.
 */
#pragma once

#include "server/store/registry/tokens.h"

enum { SESSION_LIFE_S = 30 * 24 * 3600, TOKEN_MAX_SESSIONS = 200 };

/* Past the limit, the token's oldest session ends. */
registry_result registry_open_session(registry *self, const char *token, int64_t now_us,
                                      token_secret *session, error *err);
registry_result registry_close_session(registry *self, const char *session, error *err);

/* As registry_find_token. */
registry_result registry_find_session(registry *self, const char *session, token_info *token,
                                      error *err);
