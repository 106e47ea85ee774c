/* Cuts an expression into tokens. */
#pragma once

#include "common/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_DURATION,
    TOKEN_WORD,   /* a keyword, a function or a signal */
    TOKEN_SIGNAL, /* in backticks */
    TOKEN_TEXT,   /* in quotes */
    TOKEN_SYMBOL,
} token_kind;

typedef struct {
    token_kind kind;
    const char *start; /* with its quotes */
    size_t length;
    double number;
    int64_t duration_us;
} query_token;

/* The token at `at`, or after the spaces there. On failure, its start is the place of the fault. */
bool token_read(const char *at, query_token *token, error *err);

/* Whether it is that word, in any letter case, or that symbol. */
bool token_is(const query_token *self, const char *spelling);
/* Without its quotes. Free it. */
char *token_content(const query_token *self);
