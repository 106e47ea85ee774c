#include "server/stream/pipeline/pieces.h"

#include "common/base/hash.h"
#include "common/record/limits.h"
#include "common/record/message.h"

#include <string.h>

enum { MAX_PIECES = 2 * (ITEM_MAX_SIZE / PIECE_MAX_DATA + 1) };

void piece_box_free(piece_box *self)
{
    for (size_t i = 0; i < self->pieces.count; i++)
        free(self->pieces.items[i]);
    free(self->pieces.items);
}

/* One block, with the bytes behind the message. */
static Wire__Piece *copy_piece(const Wire__Piece *piece)
{
    Wire__Piece *copy = memory_new(1, sizeof *copy + HASH_SIZE + piece->data.len);
    uint8_t *hash = (uint8_t *)(copy + 1);
    wire__piece__init(copy);
    copy->offset = piece->offset;
    copy->total = piece->total;
    copy->hash = (ProtobufCBinaryData){HASH_SIZE, memcpy(hash, piece->hash.data, HASH_SIZE)};
    copy->data = (ProtobufCBinaryData){piece->data.len,
                                       memcpy(hash + HASH_SIZE, piece->data.data, piece->data.len)};
    return copy;
}

static bool same_item(const Wire__Piece *a, const Wire__Piece *b)
{
    return a->total == b->total && memcmp(a->hash.data, b->hash.data, HASH_SIZE) == 0;
}

static bool overlap(const Wire__Piece *a, const Wire__Piece *b)
{
    return a->offset < b->offset + b->data.len && b->offset < a->offset + a->data.len;
}

/* Moves the pieces of that item out of the box. */
static void assemble(piece_box *self, const Wire__Piece *like, buffer *item)
{
    buffer_clear(item);
    uint8_t *whole = buffer_extend(item, like->total);
    size_t kept = 0;
    for (size_t i = 0; i < self->pieces.count; i++) {
        Wire__Piece *piece = self->pieces.items[i];
        if (same_item(piece, like)) {
            memcpy(whole + piece->offset, piece->data.data, piece->data.len);
            free(piece);
        } else {
            self->pieces.items[kept++] = piece;
        }
    }
    self->pieces.count = kept;
}

piece_result piece_box_add(piece_box *self, const Wire__Piece *piece, buffer *item)
{
    if (piece->hash.len != HASH_SIZE || piece->total > ITEM_MAX_SIZE || piece->data.len == 0 ||
        piece->offset >= piece->total || piece->data.len > piece->total - piece->offset)
        return PIECE_REFUSED;
    size_t held = piece->data.len;
    for (size_t i = 0; i < self->pieces.count; i++) {
        const Wire__Piece *other = self->pieces.items[i];
        if (same_item(other, piece) && overlap(other, piece))
            return PIECE_KEPT;
        held += same_item(other, piece) ? other->data.len : 0;
    }
    array_push(&self->pieces, copy_piece(piece));
    if (held == piece->total) {
        assemble(self, piece, item);
        content_hash hash = hash_bytes(buffer_bytes(item));
        return bytes_equal(hash_view(&hash), from_binary(piece->hash)) ? PIECE_COMPLETES
                                                                       : PIECE_REFUSED;
    }
    if (self->pieces.count <= MAX_PIECES)
        return PIECE_KEPT;
    free(self->pieces.items[0]);
    memmove(self->pieces.items, self->pieces.items + 1, --self->pieces.count * sizeof piece);
    return PIECE_REFUSED;
}
