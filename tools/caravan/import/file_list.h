/* The files that operands name, with folders opened. */
#pragma once

#include "common/base/memory.h"

enum { FOLDER_MAX_FILES = 100000 };

typedef struct {
    char *path;
    bool is_from_folder; /* so it may be anything, and not only what the user meant */
} listed_file;

typedef ARRAY(listed_file) file_list;

/* Adds a regular file, or those in and below a folder: hidden ones left out, links to folders not
 * followed, and in order of name with numbers by value (log2 before log10). */
bool file_list_add(file_list *self, const char *path, error *err);
void file_list_free(file_list *self);

/* Refuses a pipe, and "-". */
bool file_is_regular(const char *path, error *err);
