/* Codes one column of the archive: up to COLUMN_MAX_ROWS 64-bit numbers, exactly.
 *
 * Times, raw values, qualities and senders are each a column, so signals that were sampled together
 * can share one column of times, and any column decodes without the others. The encoder finds the
 * column's unit (a tick, a step) and its best predictor by itself; a constant or evenly rising
 * column takes a few bytes. Made to decode fast. docs/codecs.md has the format.
 */
#pragma once

#include "common/base/buffer.h"

enum { COLUMN_MAX_ROWS = 65536 };

/* Appends to `coded`. Signed numbers are passed as their bits. The count is not stored. */
void column_encode(const uint64_t *values, size_t count, buffer *coded);

/* `coded` is exactly what one column_encode appended. Safe on any bytes, but it has no checksum:
 * it fails on some damage, and gives other numbers for the rest. */
bool column_decode(bytes coded, uint64_t *values, size_t count);
