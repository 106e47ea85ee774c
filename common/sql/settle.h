/* Makes what can be read of a SQLite database the same as what is on the disk.
 *
 * A process that was killed in a commit leaves it in the page cache alone; after a failed sync it
 * stays there and is never written. SQLite would take either for committed and build on it, and a
 * power cut would then take all later commits too. So the log is synced, and dropped from the
 * cache.
 */
#pragma once

#include "common/base/error.h"

/* Call it before a process first opens the database, which need not exist. */
bool sql_settle(const char *path, error *err);
