/* What "caravan backup", "caravan restore" and the server tell one another in a data folder. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

/* Only a backup has one. */
#define MANIFEST_FILE "manifest"
/* A key export for the server to take in at its next start. */
#define RESTORED_KEYS_FILE "restored-keys.db"
/* Left by a server whose stores are in PostgreSQL, so that no backup copies stale files. */
#define CLUSTER_FILE "cluster"

/* In UTC. Zeroed for a folder that was never restored. */
typedef struct {
    int64_t copied_us, restored_us;
} restoration;

/* From the one to the other, the folder is marked as not whole. */
bool restoration_begin(const char *folder, restoration times, error *err);
bool restoration_end(const char *folder, error *err);

/* Fails for a folder that is not whole. */
bool restoration_read(const char *folder, restoration *times, error *err);
