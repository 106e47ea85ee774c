#include "common/pack/packer.h"

#include "common/base/memory.h"
#include "common/pack/log_codec.h"

#include <string.h>

struct packer {
    byte_sink sink;
    uint32_t block_lines, lines;
    block_header header;
    log_model *model;
    range_coder coder;
    buffer coded, line;
    uint64_t input_size, text_size;
};

static void open_block(packer *self)
{
    self->header = (block_header){PACK_VERSION, .number = self->header.number + 1};
    self->lines = 0;
    log_model_free(self->model);
    self->model = log_model_new();
    buffer_clear(&self->coded);
    self->coder = range_writer(&self->coded);
}

static void give_block(packer *self, bool is_last)
{
    range_finish(&self->coder);
    self->header.is_last = is_last;
    self->header.coded_size = (uint32_t)self->coded.size;
    self->header.coded_crc = block_crc(0, buffer_bytes(&self->coded));
    uint8_t header[BLOCK_HEADER_SIZE];
    block_header_write(&self->header, header);
    self->sink.take(self->sink.context, (bytes){header, sizeof header});
    if (self->coded.size > 0)
        self->sink.take(self->sink.context, buffer_bytes(&self->coded));
}

packer *packer_new(uint32_t block_lines, byte_sink sink)
{
    packer *self = memory_new(1, sizeof *self);
    self->sink = sink;
    self->block_lines = block_lines;
    open_block(self);
    return self;
}

void packer_free(packer *self)
{
    if (!self)
        return;
    log_model_free(self->model);
    buffer_free(&self->coded);
    buffer_free(&self->line);
    free(self);
}

static void pack_line(packer *self)
{
    if (self->lines == self->block_lines ||
        self->header.text_size > BLOCK_MAX_TEXT - LINE_MAX_SIZE ||
        range_size_bound(&self->coder) > BLOCK_MAX_CODED - LINE_MAX_CODED) {
        give_block(self, false);
        open_block(self);
    }
    bytes line = buffer_bytes(&self->line);
    bool is_frame = log_write_line(&self->coder, self->model, line);
    self->lines++;
    self->header.text_size += (uint32_t)line.size;
    self->header.text_crc = block_crc(self->header.text_crc, line);
    self->input_size += line.size;
    self->text_size += is_frame ? 0 : line.size;
    buffer_clear(&self->line);
}

void packer_feed(packer *self, bytes input)
{
    while (input.size > 0) {
        size_t size = MIN(input.size, LINE_MAX_SIZE - self->line.size);
        const uint8_t *newline = memchr(input.data, '\n', size);
        size = newline ? (size_t)(newline - input.data) + 1 : size;
        buffer_append(&self->line, input.data, size);
        input = (bytes){input.data + size, input.size - size};
        if (newline || self->line.size == LINE_MAX_SIZE)
            pack_line(self);
    }
}

void packer_finish(packer *self, bool is_whole)
{
    if (self->line.size > 0)
        pack_line(self);
    give_block(self, is_whole);
}

unsigned packer_text_percent(const packer *self)
{
    return (unsigned)(100 * self->text_size / MAX(self->input_size, 1));
}
