#include "common/base/base64.h"

#include <mbedtls/base64.h>
#include <string.h>

void base64_encode(bytes data, buffer *text)
{
    size_t room = data.size / 3 * 4 + 8, size = 0;
    buffer_clear(text);
    mbedtls_base64_encode(buffer_extend(text, room), room, &size, data.data, data.size);
    buffer_truncate(text, size);
}

bool base64_decode(const char *text, buffer *data)
{
    size_t length = strlen(text), size = 0;
    buffer_clear(data);
    bool ok = mbedtls_base64_decode(buffer_extend(data, length), length, &size,
                                    (const uint8_t *)text, length) == 0;
    buffer_truncate(data, ok ? size : 0);
    return ok;
}
