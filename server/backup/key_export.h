/* Keeps the key export (key_file.h) current, on a thread of its own. For a data folder only. */
#pragma once

#include "common/base/error.h"

typedef struct key_export key_export;

/* Call it before anything reads the register: it first takes in what a restore left, and the file
 * at `path` if that is newer. An empty `path` is FOLDER/keys.db. Failures to write are logged. */
key_export *key_export_start(const char *folder, const char *path, error *err);
/* Writes what is still due. Takes NULL. */
void key_export_stop(key_export *self);
