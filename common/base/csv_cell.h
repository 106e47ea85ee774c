/* Text in CSV output. */
#pragma once

#include "common/base/buffer.h"

/* Appends one cell, quoted where it needs it. Text that a spreadsheet would run as a formula gets
 * an apostrophe before it. */
void csv_append_cell(buffer *out, const char *text);
