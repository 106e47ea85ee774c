/* Whole files. */
#pragma once

#include "common/base/buffer.h"

/* Replaces what `content` holds. Refuses a file over `max_size` bytes. */
bool file_read(const char *path, size_t max_size, buffer *content, error *err);

/* Writes a file that only its owner can read. A power cut leaves the old content or the new. */
bool file_replace(const char *path, bytes content, error *err);

/* Renames it, and syncs both folders. */
bool file_move(const char *from, const char *to, error *err);

/* Creates a private folder, and those above it, unless it is there. */
bool folder_create(const char *path, error *err);

/* `path` as meant by the file `from`: a relative one starts at that file's folder. Free it. */
char *path_beside(const char *from, const char *path);
