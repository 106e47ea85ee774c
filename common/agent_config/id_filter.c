#include "common/agent_config/id_filter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ALL_BITS = 0x1FFFFFFF };
static const char SEPARATORS[] = ", \t";

static bool take_id(const char **rest, uint32_t *id)
{
    if (!isxdigit((unsigned char)**rest))
        return false;
    char *end = NULL;
    unsigned long long value = strtoull(*rest, &end, 16);
    *rest = end;
    *id = (uint32_t)value;
    return value <= ALL_BITS;
}

static bool take_term(const char **rest, id_filter *filter)
{
    uint32_t low = 0, other = 0;
    if (!take_id(rest, &low))
        return false;
    char joint = **rest;
    if (joint == '-' || joint == ':') {
        ++*rest;
        if (!take_id(rest, &other))
            return false;
    }
    uint32_t mask = joint == ':' ? other : ALL_BITS, high = joint == '-' ? other : low;
    filter->terms[filter->count].low = low & mask;
    filter->terms[filter->count].high = high & mask;
    filter->terms[filter->count++].mask = mask;
    return low <= high && strchr(SEPARATORS, **rest);
}

bool id_filter_parse(const char *text, id_filter *filter, error *err)
{
    filter->count = 0;
    if (strcasecmp(text, "all") == 0)
        return true;
    for (const char *rest = text; *(rest += strspn(rest, SEPARATORS));) {
        if (filter->count == ID_FILTER_MAX_TERMS)
            return error_set(err, "more than %d identifiers; use ranges", ID_FILTER_MAX_TERMS);
        if (!take_term(&rest, filter))
            return error_set(err,
                             "expected hex identifiers such as 7E8, 100-1FF or "
                             "18FEF100:00FFFF00, got \"%s\"",
                             text);
    }
    return true;
}

bool id_filter_passes(const id_filter *self, uint32_t id)
{
    for (size_t i = 0; i < self->count; i++) {
        uint32_t masked = id & self->terms[i].mask;
        if (masked >= self->terms[i].low && masked <= self->terms[i].high)
            return true;
    }
    return self->count == 0;
}
