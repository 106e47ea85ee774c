/* Why a call failed, in words for the user. A function that can fail takes one, last. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct {
    char text[512];
} error;

/* The programs' exit codes. */
enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

void error_format(error *self, const char *format, ...) PRINTF_LIKE(2);
void error_format_errno(error *self, const char *format, ...) PRINTF_LIKE(2);
void error_format_prefix(error *self, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_false(void)
{
    return false;
}

/* Each gives false, for `return error_set(err, ...)`. They are macros so that analysers see it. */
#define error_set(...) (error_format(__VA_ARGS__), error_false())
/* Appends ": " and errno's text. */
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_false())
/* Puts context and ": " before the text that is already there. */
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_false())
