#include "tests/support/store_location.h"

#include "common/base/memory.h"
#include "tests/support/unit.h"

#include <postgresql/libpq-fe.h>
#include <unistd.h>

char *store_location(const char *folder)
{
    static int count;
    const char *server = getenv("CARAVAN_TEST_POSTGRES");
    if (!server)
        return text_copy(folder);
    char *url = text_format("%s/postgres", server),
         *name = text_format("t%d_%d", getpid(), ++count);
    char *command = text_format("CREATE DATABASE %s", name);
    PGconn *link = PQconnectdb(url);
    PGresult *result = PQexec(link, command);
    if (PQresultStatus(result) != PGRES_COMMAND_OK)
        fail_msg("%s", PQerrorMessage(link));
    PQclear(result);
    PQfinish(link);
    char *location = text_format("%s/%s", server, name);
    free(command);
    free(name);
    free(url);
    return location;
}

const char *scratch_location(void)
{
    static char *location;
    free(location);
    location = store_location(scratch_path("."));
    return location;
}
