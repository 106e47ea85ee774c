#include "server/store/postgres/translate.h"

#include "common/base/memory.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

static const struct {
    const char *sqlite, *postgres;
} WORDS[] = {
    {"AS TEXT", "AS text"},         {"TEXT COLLATE NOCASE", "citext COLLATE \"C\""},
    {"TEXT", "text COLLATE \"C\""}, {"INTEGER", "bigint"},
    {"REAL", "double precision"},   {"BLOB", "bytea"},
    {"WITHOUT ROWID", ""},          {"rowid", "ctid"},
};

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool skip(const char **at, const char *prefix)
{
    size_t length = strlen(prefix);
    bool is_there = strncmp(*at, prefix, length) == 0;
    *at += is_there ? length : 0;
    return is_there;
}

static const char *put_word(const char *at, buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        const char *after = at;
        if (skip(&after, WORDS[i].sqlite) && !is_in_word(*after)) {
            buffer_printf(out, "%s", WORDS[i].postgres);
            return after;
        }
    }
    while (is_in_word(*at))
        buffer_append(out, at++, 1);
    return at;
}

/* As in SQLite, a bare ? is one more than the highest so far. */
static int take_number(const char **at, parameter_set *found)
{
    int number =
        isdigit((unsigned char)**at) ? (int)strtol(*at, (char **)at, 10) : found->count + 1;
    assert(number >= 1 && number <= MAX_PARAMETERS);
    found->count = MAX(found->count, number);
    found->used |= 1U << (number - 1);
    return number;
}

static const char *put_quoted(const char *at, buffer *out)
{
    const char *end = strchr(at + 1, *at);
    assert(end);
    buffer_append(out, at, (size_t)(end + 1 - at));
    return end + 1;
}

parameter_set translate_sql(const char *text, buffer *out)
{
    parameter_set found = {0};
    for (const char *at = text; *at;) {
        if (skip(&at, "/*<*/"))
            at = strstr(at, "/*|") + strlen("/*|");
        else if (skip(&at, ">*/"))
            continue;
        else if (skip(&at, "LIMIT ?"))
            buffer_printf(out, "LIMIT nullif(greatest($%d::bigint, -1), -1)",
                          take_number(&at, &found));
        else if (skip(&at, "?"))
            buffer_printf(out, "$%d", take_number(&at, &found));
        else if (*at == '\'' || *at == '"')
            at = put_quoted(at, out);
        else if (is_in_word(*at))
            at = put_word(at, out);
        else
            buffer_append(out, at++, 1);
    }
    return found;
}
