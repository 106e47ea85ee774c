/* Ways to hand an input to the code under test. */
#pragma once

#include "common/base/buffer.h"
#include "common/decode/decoder.h"

/* The path of a file in memory that holds `content` until the next call. */
const char *memory_file(bytes content);

/* The input as a C string in a block of just its size, to free. */
char *input_text(bytes input);

/* A sequence of parts, each after its size. */
void append_part(buffer *input, bytes part);
bool take_part(bytes *rest, bytes *part);

/* Gives how many samples came. Each measured one must have a finite value that can be printed. */
size_t decode_checked(decoder *decoding, const reading *input);

/* Deletes a folder with all that it holds. */
void remove_folder(const char *path);
