/* The Config item that holds nothing, and so sends a vehicle back to its local config. */
#pragma once

#include "common/base/hash.h"

bytes empty_config_item(void);
bool is_empty_config(const content_hash *hash);
