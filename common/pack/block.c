#include "common/pack/block.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

enum { VERSION_AT = 4, FLAGS_AT = 5, WORDS_AT = 6, WORDS = 5, CRC_AT = WORDS_AT + 4 * WORDS };

uint32_t block_crc(uint32_t crc, bytes data)
{
    return data.size > 0 ? (uint32_t)crc32_z(crc, data.data, data.size) : crc;
}

void block_header_write(const block_header *self, uint8_t out[BLOCK_HEADER_SIZE])
{
    const uint32_t words[WORDS] = {htole32(self->number), htole32(self->text_size),
                                   htole32(self->coded_size), htole32(self->text_crc),
                                   htole32(self->coded_crc)};
    memcpy(out, BLOCK_MAGIC, BLOCK_MAGIC_SIZE);
    out[VERSION_AT] = self->version;
    out[FLAGS_AT] = self->is_last;
    memcpy(out + WORDS_AT, words, sizeof words);
    uint32_t crc = htole32(block_crc(0, (bytes){out, CRC_AT}));
    memcpy(out + CRC_AT, &crc, sizeof crc);
}

bool block_header_read(const uint8_t in[BLOCK_HEADER_SIZE], block_header *self)
{
    uint32_t words[WORDS + 1];
    memcpy(words, in + WORDS_AT, sizeof words);
    *self =
        (block_header){in[VERSION_AT],    in[FLAGS_AT] & 1,  le32toh(words[0]), le32toh(words[1]),
                       le32toh(words[2]), le32toh(words[3]), le32toh(words[4])};
    return le32toh(words[WORDS]) == block_crc(0, (bytes){in, CRC_AT});
}
