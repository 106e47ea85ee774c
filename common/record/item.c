#include "common/record/item.h"

#include "common/base/memory.h"
#include "common/record/limits.h"
#include "common/record/message.h"

#include <zstd.h>

/* Higher levels need more memory than an agent may take. */
enum { COMPRESSION_LEVEL = 6, WINDOW_LOG = 17, TABLE_LOG = 15 };

bool item_pack(bytes content, buffer *item, error *err)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        return error_set(err, "out of memory");
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, WINDOW_LOG);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, TABLE_LOG);
    ZSTD_CCtx_setParameter(context, ZSTD_c_chainLog, TABLE_LOG);
    buffer_clear(item);
    size_t room = ZSTD_compressBound(content.size);
    size_t size =
        ZSTD_compress2(context, buffer_extend(item, room), room, content.data, content.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        return error_set(err, "cannot compress: %s", ZSTD_getErrorName(size));
    buffer_truncate(item, size);
    if (content.size > ITEM_MAX_CONTENT || size > ITEM_MAX_SIZE)
        return error_set(err, "larger than the limit of %d MiB, or %d MiB compressed",
                         ITEM_MAX_CONTENT >> 20, ITEM_MAX_SIZE >> 20);
    return true;
}

bool item_unpack(bytes item, buffer *content, error *err)
{
    unsigned long long size = ZSTD_getFrameContentSize(item.data, item.size);
    if (size > ITEM_MAX_CONTENT)
        return error_set(err, "not a zstd frame that holds at most %d MiB", ITEM_MAX_CONTENT >> 20);
    buffer_clear(content);
    size_t result =
        ZSTD_decompress(buffer_extend(content, (size_t)size), (size_t)size, item.data, item.size);
    return result == size || error_set(err, "cannot decompress: %s", ZSTD_getErrorName(result));
}

Wire__Piece item_piece(const content_hash *hash, bytes item, uint32_t offset)
{
    Wire__Piece piece = WIRE__PIECE__INIT;
    piece.hash = to_binary(hash_view(hash));
    piece.offset = offset;
    piece.total = (uint32_t)item.size;
    if (offset < item.size)
        piece.data =
            to_binary((bytes){item.data + offset, MIN(item.size - offset, PIECE_MAX_DATA)});
    return piece;
}
