/* open_log_book LOCATION VERSION: opens a store whose format exists only for tests, and prints its
 * one number, which each migration changes. The step to version 4 fails. */
#include "server/store/location.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const MIGRATIONS[] = {"UPDATE trips SET distance = distance * 1000",
                                         "UPDATE trips SET distance = distance + 1",
                                         "DROP TABLE missing"};

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_USAGE;
    const sql_format format = {
        .name = "log book",
        .version = (int)strtol(argv[2], NULL, 10),
        .schema = "CREATE TABLE trips(distance INTEGER); INSERT INTO trips VALUES (2)",
        .migrations = MIGRATIONS,
    };
    error err;
    sql *db = location_open(argv[1], "book", &format, &err);
    if (db)
        printf("%" PRId64, sql_run(db, "SELECT distance FROM trips"));
    else
        puts(err.text);
    sql_close(db);
    return EXIT_DONE;
}
