/* A backup's list of its files, the text file "manifest":
 *
 *     caravan-backup VERSION COPIED_US FILES
 *     HASH PATH                           for each other file, in order
 */
#pragma once

#include "common/backup/restoration.h"
#include "tools/caravan/backup/files.h"

/* Lists what the folder holds. */
bool manifest_write(const char *backup, int64_t copied_us, error *err);

/* Reads every file that is listed, and fails unless each is as it was. */
bool manifest_verify(const char *backup, int64_t *copied_us, name_list *names, error *err);
