/* A folder of backups, each a folder named by its time in UTC, as 2025-03-01T020000.000Z. */
#pragma once

#include "tools/caravan/backup/files.h"

/* The packaged service's data folder. */
#define SERVICE_DATA_FOLDER "/var/lib/caravan-server"

/* To free. */
char *backup_path(const char *folder, int64_t copied_us);
/* Their paths, oldest first. Whatever else the folder holds is left out. */
void backups_list(const char *folder, name_list *paths);
