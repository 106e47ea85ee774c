/* The catalogs that the server has. All vehicles share them, which is safe because each is checked
 * against its hash. Those in use, and a few more, stay decoded in memory. Safe from any thread.
 */
#pragma once

#include "common/record/catalog.h"
#include "server/store/history.h"

typedef struct shelf shelf;

typedef struct {
    const signal_list *signals;
    const catalog *catalog;
    /* For each signal. The same name and interface have the same key in every catalog. */
    const uint64_t *keys;
    const uint8_t *roles; /* for each signal, its signal_role */
} shelved;

shelf *shelf_open(history *store, error *err);
void shelf_close(shelf *self);

/* Only what is synced. Never waits for the disk. */
bool shelf_has(shelf *self, const content_hash *hash);
/* Grows with each new catalog. */
size_t shelf_count(shelf *self);
/* Those that came through shelf_add. */
size_t shelf_count_added(shelf *self);
/* Learns of those that other processes have added. */
bool shelf_refresh(shelf *self, history *store, error *err);

/* Checks the item and syncs it, outside a transaction. False if it is no catalog. */
bool shelf_add(shelf *self, history *store, bytes item, error *err);

/* NULL if there is none, or `store` has failed. Each take or share needs one return. */
const shelved *shelf_take(shelf *self, history *store, const content_hash *hash);
const shelved *shelf_share(const shelved *taken);
/* Takes NULL. */
void shelf_return(const shelved *taken);

/* Frees the decoded catalogs that nothing has used since the call before. */
void shelf_tidy(shelf *self);
