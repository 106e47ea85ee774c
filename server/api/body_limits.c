#include "server/api/body_limits.h"

#include <ctype.h>

/* Every value but the outermost follows a comma, or is the first in its container. */
bool body_check_json(bytes text, error *err)
{
    size_t values = 1, containers = 0;
    bool in_string = false, is_first = false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t next = text.data[i];
        if (in_string) {
            in_string = next != '"';
            i += next == '\\';
        } else if (!isspace(next)) {
            values += next == ',' || (is_first && next != ']' && next != '}');
            in_string = next == '"';
            is_first = next == '[' || next == '{';
            containers += is_first;
        }
    }
    return (values <= JSON_MAX_VALUES && containers <= JSON_MAX_CONTAINERS) ||
           error_set(err, "the body has more than %d values, or %d lists and objects; split it",
                     JSON_MAX_VALUES, JSON_MAX_CONTAINERS);
}

static size_t charge_for(size_t size)
{
    return size > BODY_FREE_SIZE ? size - BODY_FREE_SIZE : 0;
}

bool body_budget_take(body_budget *self, size_t size, size_t more)
{
    size_t charge = charge_for(size + more) - charge_for(size);
    if (!charge || atomic_fetch_add(self, charge) + charge <= BODIES_MAX_SIZE)
        return true;
    *self -= charge;
    return false;
}

void body_budget_return(body_budget *self, size_t size)
{
    *self -= charge_for(size);
}
