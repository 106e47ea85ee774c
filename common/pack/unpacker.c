#include "common/pack/unpacker.h"

#include "common/base/memory.h"
#include "common/pack/log_codec.h"

#include <inttypes.h>
#include <string.h>

/* Each damaged block is searched for others, so their number bounds the time that takes. */
enum { MAX_SEARCHED_BLOCKS = 1000 };

struct unpacker {
    byte_sink sink;
    buffer pending;
    uint64_t offset;      /* in the input, of the next byte to look at */
    uint32_t next_number; /* 1 between files */
    uint64_t headers, restored, searched;
    bool lost; /* since the last whole block */
    uint64_t faults;
    error first_fault;
};

unpacker *unpacker_new(byte_sink sink)
{
    unpacker *self = memory_new(1, sizeof *self);
    self->sink = sink;
    self->next_number = 1;
    return self;
}

void unpacker_free(unpacker *self)
{
    if (self)
        buffer_free(&self->pending);
    free(self);
}

/* Counts once for each stretch between whole blocks. */
static void note_fault(unpacker *self, const char *cause)
{
    if (!self->lost && self->faults++ == 0)
        error_format(&self->first_fault, "block %" PRIu32 ", at byte %" PRIu64 ", %s",
                     self->next_number, self->offset, cause);
    self->lost = true;
}

static bool decode_block(unpacker *self, const block_header *header, bytes coded)
{
    log_model *model = log_model_new();
    range_coder coder = range_reader(coded);
    uint8_t line[LINE_MAX_SIZE];
    size_t left = header->text_size;
    uint32_t crc = 0;
    for (unsigned lines = 0; left > 0 && lines < BLOCK_MAX_LINES; lines++) {
        bytes text = {line, log_read_line(&coder, model, left, line)};
        if (text.size == 0)
            break;
        self->sink.take(self->sink.context, text);
        crc = block_crc(crc, text);
        left -= text.size;
    }
    log_model_free(model);
    return left == 0 && crc == header->text_crc;
}

static void restore_block(unpacker *self, const block_header *header, bytes coded)
{
    if (header->number != self->next_number)
        note_fault(self, "is missing");
    self->lost = false;
    self->next_number = header->number;
    if (decode_block(self, header, coded))
        self->restored++;
    else
        note_fault(self, "does not decode to what was packed");
    self->next_number = header->is_last ? 1 : header->number + 1;
}

/* Gives how many bytes it is done with: 0 where it needs more. */
static size_t take_block(unpacker *self, bytes rest, bool at_end)
{
    block_header header;
    if (rest.size < BLOCK_HEADER_SIZE)
        return 0;
    if (memcmp(rest.data, BLOCK_MAGIC, BLOCK_MAGIC_SIZE) != 0 ||
        !block_header_read(rest.data, &header)) {
        bool after_end = self->restored > 0 && self->next_number == 1;
        note_fault(self, after_end ? "is damaged, or other data follows the log" : "is damaged");
        const uint8_t *next = memchr(rest.data + 1, BLOCK_MAGIC[0], rest.size - 1);
        return next ? (size_t)(next - rest.data) : rest.size;
    }
    self->headers++;
    if (header.version != PACK_VERSION || header.coded_size > BLOCK_MAX_CODED ||
        header.text_size > BLOCK_MAX_TEXT) {
        note_fault(self, header.version != PACK_VERSION
                             ? "is of a newer format: use a newer caravan"
                             : "is over the format's limits");
        return BLOCK_HEADER_SIZE;
    }
    bytes coded = {rest.data + BLOCK_HEADER_SIZE, header.coded_size};
    if (rest.size - BLOCK_HEADER_SIZE < coded.size) {
        if (at_end)
            note_fault(self, "is cut short");
        return at_end ? BLOCK_HEADER_SIZE : 0;
    }
    if (block_crc(0, coded) != header.coded_crc) {
        note_fault(self, "is damaged");
        return BLOCK_HEADER_SIZE + (self->searched++ < MAX_SEARCHED_BLOCKS ? 0 : coded.size);
    }
    restore_block(self, &header, coded);
    return BLOCK_HEADER_SIZE + coded.size;
}

static void take_blocks(unpacker *self, bool at_end)
{
    bytes rest = buffer_bytes(&self->pending), taken;
    for (size_t size; (size = take_block(self, rest, at_end)) > 0; self->offset += size)
        bytes_take(&rest, size, &taken);
    if (rest.size == self->pending.size)
        return;
    memmove(self->pending.data, rest.data, rest.size);
    buffer_truncate(&self->pending, rest.size);
}

void unpacker_feed(unpacker *self, bytes input)
{
    buffer_append(&self->pending, input.data, input.size);
    take_blocks(self, false);
}

bool unpacker_finish(unpacker *self, error *err)
{
    take_blocks(self, true);
    bytes rest = buffer_bytes(&self->pending);
    if (self->offset + rest.size == 0)
        return error_set(err, "the input is empty");
    bool looks_packed =
        rest.size > 0 && !memcmp(rest.data, BLOCK_MAGIC, MIN(rest.size, BLOCK_MAGIC_SIZE));
    if (self->headers == 0 && (self->offset > 0 || !looks_packed))
        return error_set(err,
                         "not a file that \"caravan pack\" wrote, or its only header is damaged");
    if (rest.size > 0)
        note_fault(self, "is cut short");
    else if (self->next_number != 1)
        note_fault(self, "is missing: the file is cut short");
    if (self->faults == 0)
        return true;
    return error_set(err, "%s; %" PRIu64 " whole block%s restored%s", self->first_fault.text,
                     self->restored, self->restored == 1 ? " was" : "s were",
                     self->faults > 1 ? ", and more are lost further on" : "");
}
