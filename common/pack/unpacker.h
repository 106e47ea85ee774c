/* Restores what a packer packed, also from several packed files joined. It passes over damage and
 * goes on at the next whole block. Does no I/O, is safe on any bytes, and takes under 16 MiB.
 */
#pragma once

#include "common/pack/block.h"

typedef struct unpacker unpacker;

unpacker *unpacker_new(byte_sink sink);
void unpacker_free(unpacker *self);

void unpacker_feed(unpacker *self, bytes input);
/* Fails unless all was restored, and tells the first fault and what was saved. */
bool unpacker_finish(unpacker *self, error *err);
