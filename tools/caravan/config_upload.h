/* Reads a remote config, and the DBC files that it names, for the API. */
#pragma once

#include "common/base/error.h"

#include <jansson.h>

/* Sets "name", "ini" and "files" in `body`. DBC paths start at the config's folder. */
bool config_upload_read(const char *path, json_t *body, error *err);
