#include "common/sql/settle.h"

#include "common/base/memory.h"

#include <fcntl.h>
#include <unistd.h>

bool sql_settle(const char *path, error *err)
{
    char *log = text_format("%s-wal", path);
    int descriptor = open(log, O_RDONLY | O_CLOEXEC); /* SQLite reports one that does not open */
    bool is_synced = descriptor < 0 || fdatasync(descriptor) == 0 || error_errno(err, "%s", log);
    if (descriptor >= 0) {
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
        close(descriptor);
    }
    free(log);
    return is_synced;
}
