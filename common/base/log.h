/* Messages for people, a line each, on standard error. Safe from any thread. */
#pragma once

#include "common/base/error.h"

/* Lines start with `program`, which must outlive them. */
void log_set_program(const char *program);

/* Control characters in a message become '?', so others' text cannot forge lines. */
void log_info(const char *format, ...) PRINTF_LIKE(1);
void log_warning(const char *format, ...) PRINTF_LIKE(1);
void log_error(const char *format, ...) PRINTF_LIKE(1);
