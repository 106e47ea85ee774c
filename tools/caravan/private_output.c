#include "tools/caravan/private_output.h"

#include "common/base/log.h"

#include <sys/stat.h>
#include <unistd.h>

void make_output_private(void)
{
    struct stat file;
    if (fstat(STDOUT_FILENO, &file) == 0 && S_ISREG(file.st_mode) && file.st_mode & S_IROTH &&
        fchmod(STDOUT_FILENO, file.st_mode & S_IRWXU) != 0)
        log_warning("the output holds a secret, and other users can read it");
}
