/* prepare_statements URL STORE: has PostgreSQL prepare each line of standard input, and prints why
 * it refuses any. */
#include "server/store/formats.h"
#include "server/store/postgres/engine.h"

#include "common/base/memory.h"

#include <stdio.h>
#include <string.h>

static const sql_format *format_of(const char *store)
{
    for (size_t i = 0; i < STORE_COUNT; i++)
        if (strcmp(STORES[i].name, store) == 0)
            return STORES[i].format;
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3 || !format_of(argv[2]))
        return EXIT_USAGE;
    error err;
    sql *db = postgres_open(argv[1], argv[2], format_of(argv[2]), NULL, &err);
    if (!db) {
        puts(err.text);
        return EXIT_FAILED;
    }
    ARRAY(char *) lines = {0}; /* their addresses name the statements */
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        array_push(&lines, text_copy(line));
        postgres_prepare(db, lines.items[lines.count - 1]);
        if (!sql_check(db, &err))
            printf("%s\n    %s", err.text, line);
    }
    sql_close(db);
    for (size_t i = 0; i < lines.count; i++)
        free(lines.items[i]);
    free(lines.items);
    return EXIT_DONE;
}
