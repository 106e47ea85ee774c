/* Base64, for files inside JSON. */
#pragma once

#include "common/base/buffer.h"

/* Each replaces what its output holds. */
void base64_encode(bytes data, buffer *text);
bool base64_decode(const char *text, buffer *data);
