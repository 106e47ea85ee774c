#include "common/cli/progress.h"

#include "common/base/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static const char WIPE_LINE[] = "\r\033[K";

bool progress_due(progress *self)
{
    int64_t now_us = clock_boot_us();
    if (self->next_us == 0)
        self->next_us = isatty(STDERR_FILENO) ? now_us + 500 * MILLISECOND_US : INT64_MAX;
    if (now_us < self->next_us)
        return false;
    self->next_us = now_us + 200 * MILLISECOND_US;
    return true;
}

void progress_show(progress *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs(WIPE_LINE, stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    self->shown = true;
}

void progress_clear(progress *self)
{
    if (self->shown)
        fputs(WIPE_LINE, stderr);
    self->shown = false;
}
