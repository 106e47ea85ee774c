/* Codes a column's misses: unsigned numbers, most of them small or 0.
 *
 * A tabled asymmetric numeral system (tANS), whose tables are stored with the data: decoding takes
 * one look-up for each miss or run of zeros, and no branch that depends on the data.
 */
#pragma once

#include "common/base/buffer.h"

/* `count` is from 1 to COLUMN_MAX_ROWS throughout. */

/* About how many bits they would take, to choose between predictors. */
uint64_t misses_cost(const uint64_t *misses, size_t count);
void misses_encode(const uint64_t *misses, size_t count, buffer *coded);
/* `coded` is exactly what one misses_encode appended. Safe on any bytes. */
bool misses_decode(bytes coded, uint64_t *misses, size_t count);
