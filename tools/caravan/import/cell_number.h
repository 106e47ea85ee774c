/* A number in a table's cell: "1234.5", "1.234,5", "1 234,5", "1,5E+3", "48km/h", "$12", "TRUE". */
#pragma once

#include <stdbool.h>

typedef enum {
    HOLDS_NOTHING, /* also "-", "n/a", "null" and the like */
    HOLDS_NUMBER,
    HOLDS_AMBIGUITY, /* "1.234" or "1,234", and no decimal mark was given */
    HOLDS_FAILURE,   /* "NaN", "#DIV/0!": a reading that failed */
    HOLDS_TEXT,
} cell_content;

typedef struct {
    cell_content kind;
    double value;
    const char *unit;  /* the rest of the cell; "" for none */
    char decimal_mark; /* that this cell proves; else 0 */
    int rounded_to;    /* in a number with an exponent, how many digits it kept; else 0 */
} cell_number;

/* `decimal_mark` settles only what the cell leaves open, and may be 0. */
cell_number cell_read_number(const char *text, char decimal_mark);
