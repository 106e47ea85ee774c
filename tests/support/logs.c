#include "tests/support/logs.h"

#include "common/pack/packer.h"
#include "common/pack/unpacker.h"

#include <inttypes.h>

static void append_frame(const bus_frame *frame, bool on_screen, buffer *text)
{
    int id_digits = frame->flags & FRAME_EXTENDED ? 8 : 3;
    buffer_printf(
        text, on_screen ? " (%" PRId64 ".%06d)  %s  %0*X   [%u] " : "(%" PRId64 ".%06d) %s %0*X#",
        frame->time_us / 1000000, (int)(frame->time_us % 1000000), frame->interface, id_digits,
        frame->id, frame->length);
    if (frame->flags & FRAME_FD && !on_screen)
        buffer_printf(text, "#1");
    for (unsigned i = 0; i < frame->length; i++)
        buffer_printf(text, on_screen ? " %02X" : "%02X", frame->data[i]);
}

void log_generate(prng *random, size_t lines, buffer *text)
{
    static const char *const ENDINGS[] = {"\n",   "\r\n", " R\n",
                                          " T\n", "R\n",  " # a longer remark\n"};
    frame_list frames = {0};
    traffic_shape shape = traffic_shape_at_random(random);
    shape.odd_percent = MIN(shape.odd_percent, 10);
    traffic_generate(random, shape, lines, &frames);
    bool on_screen = prng_between(random, 0, 3) == 0;
    const char *usual_ending = ENDINGS[prng_between(random, 0, 2)];
    for (size_t i = 0; i < lines; i++) {
        size_t start = text->size;
        append_frame(&frames.items[i], on_screen, text);
        int64_t oddity = prng_between(random, 0, 200);
        if (oddity == 0) {
            int64_t at = prng_between(random, (int64_t)start, (int64_t)text->size - 1);
            text->data[at] = (uint8_t)prng_between(random, '\n' + 1, UINT8_MAX);
        }
        buffer_printf(text, "%s",
                      oddity < (int64_t)COUNT_OF(ENDINGS) ? ENDINGS[oddity] : usual_ending);
    }
    free(frames.items);
}

static void append(void *context, bytes data)
{
    buffer_append(context, data.data, data.size);
}

void pack_bytes(bytes text, uint32_t block_lines, size_t piece_size, buffer *packed)
{
    packer *coder = packer_new(block_lines, (byte_sink){append, packed});
    for (bytes piece; text.size > 0 && bytes_take(&text, MIN(text.size, piece_size), &piece);)
        packer_feed(coder, piece);
    packer_finish(coder, true);
    packer_free(coder);
}

bool unpack_bytes(bytes packed, size_t piece_size, buffer *text, error *err)
{
    unpacker *coder = unpacker_new((byte_sink){append, text});
    for (bytes piece; packed.size > 0 && bytes_take(&packed, MIN(packed.size, piece_size), &piece);)
        unpacker_feed(coder, piece);
    bool whole = unpacker_finish(coder, err);
    unpacker_free(coder);
    return whole;
}
