/* Items: catalogs, configs and DBC files as they travel. Each is one zstd frame, named by the hash
 * of that frame, and sent in pieces.
 */
#pragma once

#include "common/base/hash.h"
#include "proto/record.pb-c.h"

/* Each replaces what its output holds, and refuses what is over the limits. */
bool item_pack(bytes content, buffer *item, error *err);
bool item_unpack(bytes item, buffer *content, error *err);

/* The piece at `offset`, empty past the end. It borrows from `hash` and `item`. */
Wire__Piece item_piece(const content_hash *hash, bytes item, uint32_t offset);
