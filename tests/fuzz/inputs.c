#include "tests/fuzz/inputs.h"

#include "common/signal/text.h"

#include <assert.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

const char *memory_file(bytes content)
{
    static char path[32];
    static int descriptor = -1;
    if (descriptor >= 0)
        close(descriptor);
    descriptor = memfd_create("input", 0);
    ssize_t written = write(descriptor, content.data, content.size);
    assert(written == (ssize_t)content.size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

char *input_text(bytes input)
{
    return text_copy_n(input.size ? (const char *)input.data : "", input.size);
}

void append_part(buffer *input, bytes part)
{
    buffer_append_varint(input, part.size);
    buffer_append(input, part.data, part.size);
}

bool take_part(bytes *rest, bytes *part)
{
    uint64_t size;
    return bytes_take_varint(rest, &size) && bytes_take(rest, size, part);
}

size_t decode_checked(decoder *decoding, const reading *input)
{
    sample_list samples = {0};
    decoder_take(decoding, input, &samples);
    for (size_t i = 0; i < samples.count; i++) {
        const sample *item = &samples.items[i];
        assert(item->signal < decoder_signals(decoding)->count);
        const signal_def *signal = &decoder_signals(decoding)->items[item->signal];
        char text[NUMBER_TEXT_SIZE];
        assert(item->quality == QUALITY_INVALID || (isfinite(signal_value(signal, item->raw)) &&
                                                    format_signal_value(signal, item->raw, text)));
    }
    free(samples.items);
    return samples.count;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void remove_folder(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
