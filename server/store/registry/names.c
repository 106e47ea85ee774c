#include "server/store/registry/database.h"

#include <string.h>

static bool has_control_character(const char *text)
{
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        if (*at < 0x20 || *at == 0x7F || (*at == 0xC2 && at[1] < 0xA0))
            return true;
    return false;
}

bool check_text(const char *what, const char *text, size_t max_length, error *err)
{
    if (has_control_character(text))
        return error_set(err, "%s: holds a line break, tab or other control character", what);
    return strlen(text) <= max_length ||
           error_set(err, "%s: longer than the limit of %zu bytes", what, max_length);
}

bool check_name(const char *what, const char *name, error *err)
{
    if (!check_text(what, name, VEHICLE_NAME_MAX_LENGTH, err))
        return false;
    if (!*name)
        return error_set(err, "%s: is empty", what);
    if (strchr(name, '/'))
        return error_set(err, "%s: \"%s\" may not hold a slash", what, name);
    if (strchr(" .-", *name) || name[strlen(name) - 1] == ' ')
        return error_set(err,
                         "%s: \"%s\" may not start with a space, dot or dash, or end in a space",
                         what, name);
    return true;
}
