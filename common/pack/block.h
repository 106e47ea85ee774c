/* The header before each block of a packed log. docs/codecs.md has its bytes. */
#pragma once

#include "common/base/buffer.h"
#include "common/pack/log_line.h"

#define BLOCK_MAGIC "CVPK"

enum {
    PACK_VERSION = 1,
    BLOCK_MAGIC_SIZE = 4,
    BLOCK_HEADER_SIZE = 30,
    BLOCK_MAX_LINES = 500000,
    BLOCK_MAX_TEXT = 128 << 20,
    BLOCK_MAX_CODED = 4 << 20,
    LINE_MAX_CODED = 32 * LINE_MAX_SIZE,
};

typedef struct {
    uint8_t version;
    bool is_last;
    uint32_t number; /* from 1 */
    uint32_t text_size, coded_size;
    uint32_t text_crc, coded_crc;
} block_header;

/* Takes a packer's or an unpacker's output. */
typedef struct {
    void (*take)(void *context, bytes data);
    void *context;
} byte_sink;

/* CRC-32, going on from that of the bytes before, or from 0. */
uint32_t block_crc(uint32_t crc, bytes data);

void block_header_write(const block_header *self, uint8_t out[BLOCK_HEADER_SIZE]);
/* Fails where its own checksum does. Any version's header reads. */
bool block_header_read(const uint8_t in[BLOCK_HEADER_SIZE], block_header *self);
