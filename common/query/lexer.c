#include "common/query/lexer.h"

#include "common/base/memory.h"
#include "common/config/quantity.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The longer before the shorter. */
static const char *const SYMBOLS[] = {"<=", ">=", "==", "!=", "<>", "&&", "||", "<", ">",
                                      "=",  "!",  "+",  "-",  "*",  "/",  "(",  ")", ","};

static size_t count_letters(const char *at)
{
    size_t count = 0;
    while (isalpha((unsigned char)at[count]))
        count++;
    return count;
}

static bool is_in_word(char next)
{
    return isalnum((unsigned char)next) || next == '_' || next == '.';
}

/* A unit of time may follow, after a space or not. */
static bool read_number(query_token *self, error *err)
{
    char *end = NULL;
    self->kind = TOKEN_NUMBER;
    self->number = strtod(self->start, &end);
    self->length = (size_t)(end - self->start);
    if (!isfinite(self->number))
        return error_set(err, "this number is too large");
    const char *unit = end + strspn(end, " ");
    size_t letters = count_letters(unit), length = (size_t)(unit - self->start) + letters;
    char *text = text_copy_n(self->start, length);
    bool is_time =
        letters > 0 && !is_in_word(unit[letters]) && parse_duration(text, &self->duration_us, err);
    free(text);
    if (is_time) {
        self->kind = TOKEN_DURATION;
        self->length = length;
    }
    return is_time || !is_in_word(*end) ||
           error_set(err, "expected a number without a unit, or a time such as 500ms, 10s or 5min");
}

static bool read_quoted(query_token *self, error *err)
{
    const char *end = strchr(self->start + 1, *self->start);
    if (!end)
        return error_set(err, "this %c is never closed", *self->start);
    self->kind = *self->start == '`' ? TOKEN_SIGNAL : TOKEN_TEXT;
    self->length = (size_t)(end - self->start) + 1;
    return true;
}

static bool read_symbol(query_token *self, error *err)
{
    self->kind = TOKEN_SYMBOL;
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++) {
        self->length = strlen(SYMBOLS[i]);
        if (strncmp(self->start, SYMBOLS[i], self->length) == 0)
            return true;
    }
    if (isprint((unsigned char)*self->start))
        return error_set(err, "%c has no meaning here", *self->start);
    return error_set(err, "this character has no meaning here; quotes are plain \" or ', and a "
                          "signal with such a name goes in `backticks`");
}

bool token_read(const char *at, query_token *token, error *err)
{
    at += strspn(at, " \t\r\n");
    *token = (query_token){TOKEN_END, at};
    if (!*at)
        return true;
    if (isdigit((unsigned char)at[*at == '.']))
        return read_number(token, err);
    if (strchr("\"'`", *at))
        return read_quoted(token, err);
    if (!isalpha((unsigned char)*at) && *at != '_')
        return read_symbol(token, err);
    token->kind = TOKEN_WORD;
    while (is_in_word(at[token->length]))
        token->length++;
    return true;
}

bool token_is(const query_token *self, const char *spelling)
{
    return (self->kind == TOKEN_WORD || self->kind == TOKEN_SYMBOL) &&
           self->length == strlen(spelling) &&
           strncasecmp(self->start, spelling, self->length) == 0;
}

char *token_content(const query_token *self)
{
    size_t quote = self->kind == TOKEN_SIGNAL || self->kind == TOKEN_TEXT;
    return text_copy_n(self->start + quote, self->length - 2 * quote);
}
