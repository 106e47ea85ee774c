/* Reads whole numbers on standard input, a line each, and prints their size as one column. */
#include "common/base/log.h"
#include "common/codec/column.h"
#include "common/config/quantity.h"

#include <stdio.h>
#include <string.h>

int main(void)
{
    static uint64_t values[COLUMN_MAX_ROWS], again[COLUMN_MAX_ROWS];
    size_t count = 0;
    for (char line[32]; fgets(line, sizeof line, stdin); count++) {
        line[strcspn(line, "\n")] = '\0';
        int64_t value;
        error err = {"too many rows"};
        if (count == COLUMN_MAX_ROWS || !parse_integer(line, INT64_MIN, INT64_MAX, &value, &err)) {
            log_error("line %zu: %s", count + 1, err.text);
            return EXIT_FAILED;
        }
        values[count] = (uint64_t)value;
    }
    buffer coded = {0};
    column_encode(values, count, &coded);
    bool decoded = column_decode(buffer_bytes(&coded), again, count);
    printf("%zu\n", coded.size);
    buffer_free(&coded);
    return decoded && memcmp(values, again, sizeof values) == 0 ? EXIT_DONE : EXIT_FAILED;
}
