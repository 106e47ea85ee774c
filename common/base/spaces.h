/* Text that is pasted from a page or a mail brings no-break spaces along. */
#pragma once

#include <stddef.h>

/* Turns each into a plain space, in place. Gives the new size, and writes no NUL. */
size_t spaces_make_plain(char *text, size_t size);
