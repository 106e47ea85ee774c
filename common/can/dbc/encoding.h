/* Makes UTF-8 of a DBC file's text. */
#pragma once

#include "common/base/buffer.h"

/* Converts in place. Windows-1252 is built in; any other encoding takes the system's iconv
 * modules. Bytes that do not fit are left for text_repair_utf8 to find. */
bool text_to_utf8(buffer *text, const char *encoding, error *err);

/* Copies as much as fits, with U+FFFD for each byte that is not UTF-8. False if there was one. */
bool text_repair_utf8(bytes text, char *repaired, size_t capacity);
