#include "common/base/csv_cell.h"

#include "common/base/memory.h"

#include <csv.h>
#include <string.h>

void csv_append_cell(buffer *out, const char *text)
{
    char *cell = text_format("%s%s", *text && strchr("=+-@\t\r", *text) ? "'" : "", text);
    size_t length = strlen(cell);
    if (strpbrk(cell, ",;\t\"\r\n")) {
        size_t size = csv_write(NULL, 0, cell, length);
        csv_write(buffer_extend(out, size), size, cell, length);
    } else {
        buffer_append(out, cell, length);
    }
    free(cell);
}
