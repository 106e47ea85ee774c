#include "tools/caravan/spelling_flags.h"

#include "common/config/quantity.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* The C library takes a name that it does not know for UTC. */
static bool use_zone(const char *name, error *err)
{
    char *path = text_format("/usr/share/zoneinfo/%s", name);
    struct stat found;
    bool exists = strcmp(name, "UTC") == 0 || (stat(path, &found) == 0 && S_ISREG(found.st_mode));
    free(path);
    if (!exists)
        return error_set(err, "--zone: expected a name such as Europe/Berlin or UTC, got \"%s\"",
                         name);
    setenv("TZ", name, 1);
    tzset();
    return true;
}

bool spelling_flags_apply(const spelling_flags *self, table_options *options, error *err)
{
    int order = -1, mark = -1;
    if (self->dates &&
        !parse_choice(self->dates, (const char *[]){"day-first", "month-first", NULL}, &order, err))
        return error_prefix(err, "--dates");
    if (self->decimal &&
        !parse_choice(self->decimal, (const char *[]){"point", "comma", NULL}, &mark, err))
        return error_prefix(err, "--decimal");
    options->dates = (date_order)(order + 1);
    options->decimal_mark = "\0.,"[mark + 1];
    options->has_zone = self->zone != NULL;
    return !self->zone || use_zone(self->zone, err);
}
