/* Packs a CAN log, or any other bytes, into blocks that each stand alone. Does no I/O, and takes
 * under 10 MiB however long the log is.
 */
#pragma once

#include "common/pack/block.h"

typedef struct packer packer;

/* `block_lines` is from 1 to BLOCK_MAX_LINES. */
packer *packer_new(uint32_t block_lines, byte_sink sink);
void packer_free(packer *self);

/* The output does not depend on how the input is cut up. */
void packer_feed(packer *self, bytes input);
/* Gives out the last block. Unless `is_whole`, unpacking will tell that the end is missing. */
void packer_finish(packer *self, bool is_whole);

/* The share of the input so far that was not CAN frames. */
unsigned packer_text_percent(const packer *self);
