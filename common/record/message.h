/* Between protobuf-c and our bytes. */
#pragma once

#include "common/base/buffer.h"

#include <protobuf-c/protobuf-c.h>

static inline bytes from_binary(ProtobufCBinaryData binary)
{
    return (bytes){binary.data, binary.len};
}

/* Borrows, for packing only. */
static inline ProtobufCBinaryData to_binary(bytes view)
{
    return (ProtobufCBinaryData){view.size, (uint8_t *)view.data};
}

static inline void message_append(const ProtobufCMessage *message, buffer *out)
{
    protobuf_c_message_pack(message,
                            buffer_extend(out, protobuf_c_message_get_packed_size(message)));
}
