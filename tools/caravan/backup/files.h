/* Private copies of large files, made in little memory and without flooding the disk's queue. */
#pragma once

#include "common/base/memory.h"

#include <stdint.h>

/* Synced at a time, so that a server's own syncs on that disk never wait behind more. */
enum { COPY_STEP_BYTES = 8 << 20 };

/* Creates FOLDER/NAME, and the folders between. Gives a descriptor, or -1. */
int copy_create(const char *folder, const char *name, error *err);
/* Syncs what is written so far, and lets it leave the page cache. */
bool copy_sync(int descriptor);
/* Writes FOLDER/NAME with what `source` holds, up to its present size. */
bool copy_file(int source, const char *folder, const char *name, error *err);

typedef ARRAY(char *) name_list;

/* The regular files in and below a folder, as sorted paths that start there. */
bool folder_list(const char *folder, name_list *names, error *err);
void name_list_free(name_list *names);

/* Syncs the names in and below a folder. Run by root, it gives them to the owner of `like`. */
bool folder_settle(const char *folder, const char *like, error *err);
bool folder_remove(const char *folder, error *err);
