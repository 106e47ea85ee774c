/* A token as the API shows it, without its secret. */
#pragma once

#include "server/store/registry/tokens.h"

#include <jansson.h>

json_t *token_json(registry *fleet, const token_info *token);
