/* Reads a text file as UTF-8 with plain line feeds, a block at a time. */
#pragma once

#include "common/base/buffer.h"

typedef struct text_file text_file;

/* "-" is standard input. `encoding` is one that iconv knows, or NULL for UTF-8. */
text_file *text_file_open(const char *path, const char *encoding, error *err);
void text_file_close(text_file *self);

/* Replaces what `block` holds with the next 64 KiB or so; with nothing at the end. */
bool text_file_read(text_file *self, buffer *block, error *err);
