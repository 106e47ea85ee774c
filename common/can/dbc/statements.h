/* Cuts a DBC file into statements, and reads their tokens.
 *
 * Messages and signals end with their line. Others end at a semicolon outside quotes, and may take
 * many lines. One that does not is marked, and cutting goes on at the next line with a keyword.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/can/dbc/dbc.h"

typedef enum {
    DBC_MESSAGE,
    DBC_SIGNAL,
    DBC_COMMENT,
    DBC_ATTRIBUTE,
    DBC_ATTRIBUTE_DEFINITION,
    DBC_ATTRIBUTE_DEFAULT,
    DBC_LABELS,
    DBC_LABEL_TABLE,
    DBC_VALUE_TYPE,
    DBC_MULTIPLEXING,
    DBC_UNUSED, /* known, and of no concern to decoding */
    DBC_UNKNOWN,
} dbc_keyword;

typedef enum { DBC_WHOLE, DBC_NO_SEMICOLON, DBC_OPEN_QUOTE } dbc_flaw;

typedef struct {
    const char *text; /* after its keyword, without its semicolon */
    uint32_t line;
    uint8_t keyword, flaw;
} dbc_statement;

typedef ARRAY(dbc_statement) dbc_statement_list;

/* The statements point into `text`, which it changes. */
void dbc_split(char *text, dbc_statement_list *statements);

typedef char dbc_name[DBC_MAX_NAME_LENGTH + 1];

/* Each skips white space, and then takes a token off the front of `*at`. */
bool dbc_take_char(const char **at, char wanted);
bool dbc_take_name(const char **at, dbc_name name);
bool dbc_take_unsigned(const char **at, uint64_t *value);
/* A finite one. */
bool dbc_take_number(const char **at, double *value);
/* What stands between quotes, as it is written. */
bool dbc_take_text(const char **at, bytes *text);
bool dbc_at_end(const char *at);
