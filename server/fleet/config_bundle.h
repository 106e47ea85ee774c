/* A remote config with its DBC files: checks it with the agent's own readers, and packs it. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/memory.h"

enum { BUNDLE_MAX_FILES = 64, BUNDLE_MAX_FILE_NAME = 255, BUNDLE_MAX_WARNINGS = 20 };

typedef struct {
    const char *name; /* as the config's "dbc =" spells it */
    buffer content;
} bundle_file;

/* Text is borrowed. */
typedef struct {
    const char *name; /* for messages */
    const char *ini;
    bundle_file files[BUNDLE_MAX_FILES];
    size_t file_count;

    /* From bundle_check: what is allowed, but looks like a mistake. */
    ARRAY(char *) warnings;
    /* From bundle_pack: the Config item, and then one for each file. */
    buffer items[1 + BUNDLE_MAX_FILES];
} config_bundle;

/* All that can be judged without a vehicle's local config. */
bool bundle_check(config_bundle *self, error *err);
/* `nonce` makes the Config item unlike any other. */
bool bundle_pack(config_bundle *self, uint64_t nonce, error *err);
void bundle_free(config_bundle *self);
