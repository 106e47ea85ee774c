#include "common/can/dbc/statements.h"

#include "common/signal/scan.h"

#include <errno.h>
#include <math.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

typedef struct {
    const char *word;
    dbc_keyword keyword;
    bool ends_with_line;
} keyword_row;

static const keyword_row KEYWORDS[] = {
    {"SG_", DBC_SIGNAL, true},
    {"BO_", DBC_MESSAGE, true},
    {"BA_", DBC_ATTRIBUTE},
    {"VAL_", DBC_LABELS},
    {"CM_", DBC_COMMENT},
    {"SG_MUL_VAL_", DBC_MULTIPLEXING},
    {"SIG_VALTYPE_", DBC_VALUE_TYPE},
    {"VAL_TABLE_", DBC_LABEL_TABLE},
    {"BA_DEF_", DBC_ATTRIBUTE_DEFINITION},
    {"BA_DEF_DEF_", DBC_ATTRIBUTE_DEFAULT},
    {"VERSION", DBC_UNUSED, true},
    {"NS_", DBC_UNUSED, true},
    {"BS_", DBC_UNUSED, true},
    {"BU_", DBC_UNUSED, true},
    {"BO_TX_BU_", DBC_UNUSED},
    {"SIG_GROUP_", DBC_UNUSED},
    {"BA_DEF_REL_", DBC_UNUSED},
    {"BA_DEF_DEF_REL_", DBC_UNUSED},
    {"BA_REL_", DBC_UNUSED},
    {"EV_", DBC_UNUSED},
    {"EV_DATA_", DBC_UNUSED},
    {"ENVVAR_DATA_", DBC_UNUSED},
    {"SGTYPE_", DBC_UNUSED},
    {"SGTYPE_VAL_", DBC_UNUSED},
    {"SIGTYPE_VALTYPE_", DBC_UNUSED},
    {"SIG_TYPE_REF_", DBC_UNUSED},
    {"BA_DEF_SGTYPE_", DBC_UNUSED},
    {"BA_SGTYPE_", DBC_UNUSED},
    {"CAT_DEF_", DBC_UNUSED},
    {"CAT_", DBC_UNUSED},
    {"FILTER", DBC_UNUSED},
};

/* Bytes over 127 count, so that no encoding decides whether a file loads. */
static size_t name_length(const char *at)
{
    size_t length = 0;
    while (is_digit(at[length]) || at[length] == '_' || (unsigned char)at[length] > 127 ||
           (unsigned)((at[length] | 0x20) - 'a') < 26)
        length++;
    return length;
}

static const keyword_row *keyword_at(const char *at)
{
    size_t length = name_length(at);
    for (const keyword_row *row = KEYWORDS; row < KEYWORDS + COUNT_OF(KEYWORDS); row++)
        if (*at == *row->word && strncmp(at, row->word, length) == 0 && !row->word[length])
            return row;
    return NULL;
}

static const char *past_space(const char *at)
{
    while (is_blank(*at) || *at == '\n')
        at++;
    return at;
}

static bool statement_follows(const char *at)
{
    at = past_space(at);
    return !*at || keyword_at(at) || strncmp(at, "//", 2) == 0;
}

/* A backslash escapes a quote, unless the statement plainly ends there: a text may end in one, as
 * may a character of GBK or Shift-JIS. */
static const char *closing_quote(const char *opening)
{
    const char *quote = opening;
    while ((quote = strchr(quote + 1, '"')) && quote[-1] == '\\') {
        const char *next = quote + 1 + strspn(quote + 1, " \t");
        if (*next == ';' && statement_follows(next + 1))
            break;
    }
    return quote;
}

/* Where the statement ends: at its semicolon, or else before the next statement. */
static const char *find_end(const char *start, dbc_flaw *flaw)
{
    const char *at = start;
    for (; *(at += strcspn(at, "\";\n")) != ';'; at++) {
        if (*at == '"') {
            const char *quote = closing_quote(at);
            if (!quote || (memchr(at, '\n', (size_t)(quote - at)) && *past_space(quote + 1) != ';'))
                return *flaw = DBC_OPEN_QUOTE, strchrnul(start, '\n');
            at = quote;
        } else if (statement_follows(at)) {
            return *flaw = DBC_NO_SEMICOLON, at;
        } else {
            at = past_space(at) - 1;
        }
    }
    return at;
}

/* Such lines continue the list of NS_ or BU_, or a signal's receivers. */
static bool is_list_of_names(const char *line)
{
    const char *end = line + strspn(line, NAME_CHARACTERS " \t,");
    return !*end || *end == '\n';
}

static bool is_bare_word(const char *line)
{
    line += name_length(line);
    scan_blanks(&line);
    return !*line || *line == '\n';
}

static void unify_line_ends(char *text)
{
    for (char *at = text; (at = strchr(at, '\r'));)
        *at = at[1] == '\n' ? ' ' : '\n';
}

static uint32_t count_lines(const char *from, const char *to)
{
    uint32_t count = 0;
    for (; from < to; from++)
        count += *from == '\n';
    return count;
}

void dbc_split(char *text, dbc_statement_list *statements)
{
    unify_line_ends(text);
    const char *at = text;
    scan_text(&at, "\xEF\xBB\xBF");
    bool after_flaw = false;
    for (uint32_t line = 1; *at;) {
        scan_blanks(&at);
        const keyword_row *row = is_bare_word(at) ? NULL : keyword_at(at);
        dbc_flaw flaw = DBC_WHOLE;
        const char *end = row && !row->ends_with_line ? find_end(at, &flaw) : strchrnul(at, '\n');
        if (row) {
            array_push(statements, (dbc_statement){at + strlen(row->word), line,
                                                   (uint8_t)row->keyword, (uint8_t)flaw});
            after_flaw = flaw == DBC_OPEN_QUOTE;
        } else if (!after_flaw && !is_list_of_names(at) && *at != ';' &&
                   strncmp(at, "//", 2) != 0) {
            array_push(statements, (dbc_statement){at, line, DBC_UNKNOWN, DBC_WHOLE});
        }
        const char *next = *end ? end + 1 : end;
        line += count_lines(at, next);
        text[end - text] = '\0';
        at = next;
    }
}

bool dbc_take_char(const char **at, char wanted)
{
    *at = past_space(*at);
    return scan_char(at, wanted);
}

bool dbc_take_name(const char **at, dbc_name name)
{
    *at = past_space(*at);
    size_t length = name_length(*at);
    if (length == 0 || length > DBC_MAX_NAME_LENGTH)
        return false;
    memcpy(name, *at, length);
    name[length] = '\0';
    *at += length;
    return true;
}

bool dbc_take_unsigned(const char **at, uint64_t *value)
{
    *at = past_space(*at);
    if (!is_digit(**at))
        return false;
    errno = 0;
    *value = strtoull(*at, (char **)at, 10);
    return errno == 0;
}

bool dbc_take_number(const char **at, double *value)
{
    const char *start = *at;
    *value = strtod(start, (char **)at);
    return *at != start && isfinite(*value);
}

bool dbc_take_text(const char **at, bytes *text)
{
    *at = past_space(*at);
    if (**at != '"')
        return false;
    const char *quote = closing_quote(*at);
    if (!quote) /* the last one, which a backslash seemed to escape */
        quote = strrchr(*at + 1, '"');
    if (!quote)
        return false;
    *text = (bytes){(const uint8_t *)*at + 1, (size_t)(quote - *at - 1)};
    *at = quote + 1;
    return true;
}

bool dbc_at_end(const char *at)
{
    return !*past_space(at);
}
