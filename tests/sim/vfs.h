/* Makes SQLite keep every database on the running machine's disk. */
#pragma once

void vfs_install(void);
