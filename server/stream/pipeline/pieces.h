/* Puts catalogs together from their pieces, which come in any order, and perhaps twice. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "proto/record.pb-c.h"

/* Starts zeroed. Holds the pieces of twice the largest item, and drops the oldest beyond that. */
typedef struct {
    ARRAY(Wire__Piece *) pieces;
} piece_box;

void piece_box_free(piece_box *self);

typedef enum { PIECE_KEPT, PIECE_COMPLETES, PIECE_REFUSED } piece_result;

/* `item` gets a whole item, checked against its hash. */
piece_result piece_box_add(piece_box *self, const Wire__Piece *piece, buffer *item);
