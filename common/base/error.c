#include "common/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void compose(error *self, const char *cause, const char *format, va_list arguments)
{
    error composed;
    vsnprintf(composed.text, sizeof composed.text, format, arguments);
    size_t length = strlen(composed.text);
    if (cause)
        snprintf(composed.text + length, sizeof composed.text - length, ": %s", cause);
    *self = composed;
}

void error_format(error *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(self, NULL, format, arguments);
    va_end(arguments);
}

void error_format_errno(error *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(self, strerror(errno), format, arguments);
    va_end(arguments);
}

void error_format_prefix(error *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error cause = *self;
    compose(self, cause.text, format, arguments);
    va_end(arguments);
}
