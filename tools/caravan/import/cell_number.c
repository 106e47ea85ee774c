#include "tools/caravan/import/cell_number.h"

#include "common/base/memory.h"
#include "common/signal/scan.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

enum { MAX_LENGTH = 64, MAX_UNIT_LENGTH = 16 };

static const struct {
    const char *word;
    cell_content kind;
    double value;
} WORDS[] = {
    {"-", HOLDS_NOTHING},    {"--", HOLDS_NOTHING},     {"–", HOLDS_NOTHING},
    {"—", HOLDS_NOTHING},    {"?", HOLDS_NOTHING},      {"na", HOLDS_NOTHING},
    {"n/a", HOLDS_NOTHING},  {"#n/a", HOLDS_NOTHING},   {"null", HOLDS_NOTHING},
    {"none", HOLDS_NOTHING}, {"nodata", HOLDS_NOTHING}, {"\\N", HOLDS_NOTHING},
    {"nan", HOLDS_FAILURE},  {"inf", HOLDS_FAILURE},    {"-inf", HOLDS_FAILURE},
    {"∞", HOLDS_FAILURE},    {"true", HOLDS_NUMBER, 1}, {"false", HOLDS_NUMBER, 0},
    {"on", HOLDS_NUMBER, 1}, {"off", HOLDS_NUMBER, 0},  {"yes", HOLDS_NUMBER, 1},
    {"no", HOLDS_NUMBER, 0},
};

static cell_number read_word(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcasecmp(text, WORDS[i].word) == 0)
            return (cell_number){WORDS[i].kind, WORDS[i].value, ""};
    return (cell_number){!*text ? HOLDS_NOTHING : *text == '#' ? HOLDS_FAILURE : HOLDS_TEXT, 0, ""};
}

static bool scan_space(const char **at)
{
    return scan_char(at, ' ') || scan_text(at, "\u00a0") || scan_text(at, "\u202f");
}

static void scan_currency(const char **at)
{
    if (scan_char(at, '$') || scan_text(at, "€") || scan_text(at, "£"))
        scan_space(at);
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* A space or an apostrophe before three digits. */
static bool scan_gap(const char **at)
{
    const char *next = *at;
    if (!(scan_space(&next) || scan_char(&next, '\'') || scan_text(&next, "’")) ||
        count_digits(next) != 3)
        return false;
    *at = next;
    return true;
}

/* Copies the digits, points and commas. */
static size_t scan_mantissa(const char **at, char *out)
{
    size_t length = 0;
    while (length < MAX_LENGTH) {
        if (is_digit(**at) || **at == '.' || **at == ',')
            out[length++] = *(*at)++;
        else if (!length || !scan_gap(at))
            break;
    }
    out[length] = '\0';
    return length;
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* 0 where it has no marks, or might be either. */
static char proven_mark(const char *mantissa, bool has_exponent)
{
    const char *first = strpbrk(mantissa, ".,"), *last = first;
    if (!first)
        return 0;
    for (const char *next = first; next; next = strpbrk(next + 1, ".,"))
        last = next;
    if (last != first)
        return (char)(*last == *first ? other_mark(*last) : *last);
    bool may_group = first > mantissa && first - mantissa <= 3 && *mantissa != '0' &&
                     count_digits(first + 1) == 3 && !has_exponent;
    return (char)(may_group ? '\0' : *first);
}

/* Leaves what strtod reads. Fails where the groups are none, as in "23.02.2022". */
static bool drop_grouping(char *mantissa, char mark)
{
    char *out = mantissa;
    bool is_fraction = false;
    for (const char *at = mantissa; *at; at++) {
        if (is_digit(*at)) {
            *out++ = *at;
        } else if (is_fraction || (*at != mark && count_digits(at + 1) != 3)) {
            return false;
        } else if (*at == mark) {
            *out++ = '.';
            is_fraction = true;
        }
    }
    *out = '\0';
    return true;
}

static bool scan_exponent(const char **at, int *exponent)
{
    const char *next = *at;
    if (!scan_text(&next, "e"))
        return false;
    bool is_negative = !scan_char(&next, '+') && scan_char(&next, '-');
    if (!scan_digits(&next, 3, exponent))
        return false;
    *exponent *= is_negative ? -1 : 1;
    *at = next;
    return true;
}

static bool is_unit(const char *text)
{
    if (!*text)
        return true;
    bool starts_well =
        isalpha((unsigned char)*text) || *text == '%' || *text == '$' || !isascii(*text);
    const char *digit = strpbrk(text, "0123456789");
    return starts_well && strlen(text) <= MAX_UNIT_LENGTH && !strpbrk(text, " :;,|\t") &&
           (!digit || strchr(text, '/'));
}

cell_number cell_read_number(const char *text, char decimal_mark)
{
    const char *at = text + (*text == '\'');
    bool is_bracketed = scan_char(&at, '('); /* as accountants write a minus */
    scan_currency(&at);
    bool is_negative = !scan_char(&at, '+') && (scan_char(&at, '-') || scan_text(&at, "−"));
    scan_currency(&at);
    char mantissa[MAX_LENGTH + sizeof "e-999"];
    size_t length = scan_mantissa(&at, mantissa);
    int exponent = 0;
    bool has_exponent = scan_exponent(&at, &exponent);
    if (!is_negative && strcmp(at, is_bracketed ? ")" : "-") == 0) {
        is_negative = true;
        at++;
    } else if (is_bracketed) {
        return read_word(text);
    }
    scan_space(&at);
    if (!strpbrk(mantissa, "0123456789") || !is_unit(at))
        return read_word(text);

    cell_number cell = {HOLDS_NUMBER, 0, at, proven_mark(mantissa, has_exponent)};
    char mark = (char)(cell.decimal_mark ? cell.decimal_mark : decimal_mark);
    bool has_mark = count_digits(mantissa) < length;
    if (!mark && has_mark)
        return (cell_number){HOLDS_AMBIGUITY, 0, at};
    if (!drop_grouping(mantissa, mark))
        return read_word(text);
    if (has_exponent) {
        cell.rounded_to = (int)length - has_mark;
        snprintf(mantissa + strlen(mantissa), sizeof "e-999", "e%d", exponent);
    }
    cell.value = strtod(mantissa, NULL);
    cell.value = is_negative ? 0 - cell.value : cell.value;
    cell.kind = isfinite(cell.value) ? HOLDS_NUMBER : HOLDS_FAILURE;
    return cell;
}
