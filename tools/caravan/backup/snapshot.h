/* Copies a server's data folder as it was at one instant, while the server runs or not.
 *
 * The copy is what a power cut at that instant would have left, so a start on it needs nothing but
 * the usual replay of the journal. It knows no store's tables, and copies any format version.
 */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

/* Into the empty folder `to`. The copy holds all that was acknowledged before `*copied_us`. */
bool snapshot_copy(const char *data, const char *to, int64_t *copied_us, error *err);
