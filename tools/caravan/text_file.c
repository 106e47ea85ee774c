#include "tools/caravan/text_file.h"

#include "common/base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_SIZE = 64 << 10, MAX_GROWTH = 4 };

struct text_file {
    const char *path, *encoding;
    FILE *file;
    iconv_t converter;
    char raw[BLOCK_SIZE];
    size_t raw_size; /* left over: part of a character */
    size_t line;
    bool started, after_return;
};

text_file *text_file_open(const char *path, const char *encoding, error *err)
{
    encoding = encoding ? encoding : "UTF-8";
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        error_format(err, "expected an encoding such as cp1252 or UTF-16, got \"%s\"", encoding);
        return NULL;
    }
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file) {
        error_format_errno(err, "%s", path);
        iconv_close(converter);
        return NULL;
    }
    text_file *self = memory_new(1, sizeof *self);
    self->path = path;
    self->encoding = encoding;
    self->file = file;
    self->converter = converter;
    self->line = 1;
    return self;
}

void text_file_close(text_file *self)
{
    if (self->file != stdin)
        fclose(self->file);
    iconv_close(self->converter);
    free(self);
}

/* Drops the byte order mark, and turns CR and CR LF into LF. False at a NUL. */
static bool tidy(text_file *self, buffer *block)
{
    bool has_mark = !self->started && strncmp(buffer_text(block), "\xEF\xBB\xBF", 3) == 0;
    self->started = true;
    size_t kept = 0;
    for (size_t i = has_mark ? 3 : 0; i < block->size; i++) {
        uint8_t byte = block->data[i];
        if (!byte)
            return false;
        if (byte != '\n' || !self->after_return) {
            block->data[kept++] = byte == '\r' ? '\n' : byte;
            self->line += byte == '\r' || byte == '\n';
        }
        self->after_return = byte == '\r';
    }
    buffer_truncate(block, kept);
    return true;
}

bool text_file_read(text_file *self, buffer *block, error *err)
{
    size_t left = self->raw_size +
                  fread(self->raw + self->raw_size, 1, BLOCK_SIZE - self->raw_size, self->file);
    if (ferror(self->file))
        return error_errno(err, "%s", self->path);
    buffer_clear(block);
    size_t room = MAX_GROWTH * BLOCK_SIZE;
    char *in = self->raw, *out = (char *)buffer_extend(block, room);
    bool converted = iconv(self->converter, &in, &left, &out, &room) != (size_t)-1 ||
                     (errno == EINVAL && !feof(self->file));
    buffer_truncate(block, block->size - room);
    memmove(self->raw, in, left);
    self->raw_size = left;
    return (tidy(self, block) && converted) ||
           error_set(err,
                     "%s:%zu: not %s text; save it as CSV in UTF-8, or name its encoding with "
                     "--encoding, such as cp1252 or UTF-16",
                     self->path, self->line, self->encoding);
}
