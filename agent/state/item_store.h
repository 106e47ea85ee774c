/* Remote configs, their DBC files and sets of queries, in the state folder, each named by its hash.
 *
 * A download goes on where it was, after a lost connection or a restart alike.
 */
#pragma once

#include "common/base/hash.h"
#include "proto/exchange.pb-c.h"

/* Free it. The file holds the item's content. */
char *item_path(const char *folder, const content_hash *hash);

/* NULL, with an error, unless it is here. Free it with wire__config__free_unpacked. */
Wire__Config *item_read_config(const char *folder, const content_hash *hash, error *err);

typedef struct {
    bool complete;
    content_hash item; /* else the piece to fetch next */
    uint32_t offset;
} item_need;

/* Fills in `need` only if it is. */
bool item_is_missing(const char *folder, const content_hash *hash, item_need *need);
/* What is missing of a config and its files. Fails on one that is not valid. */
bool item_find_need(const char *folder, const content_hash *config, item_need *need, error *err);
/* Ignores a piece that is not the next one. The last one is checked against the hash. */
bool item_take_piece(const char *folder, const Wire__Piece *piece, error *err);

/* Deletes every item that none of these configs needs. */
void item_prune(const char *folder, const content_hash *configs, size_t count);
/* Deletes every other item. */
void item_keep_only(const char *folder, const content_hash *hash);
