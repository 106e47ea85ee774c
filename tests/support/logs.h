/* Seeded candump logs, and packing in memory. */
#pragma once

#include "common/pack/block.h"
#include "tests/support/traffic.h"

/* Appends lines in one of candump's formats; a few are odd. */
void log_generate(prng *random, size_t lines, buffer *text);

/* Each appends to its output, and feeds its input in pieces of `piece_size`. */
void pack_bytes(bytes text, uint32_t block_lines, size_t piece_size, buffer *packed);
bool unpack_bytes(bytes packed, size_t piece_size, buffer *text, error *err);
