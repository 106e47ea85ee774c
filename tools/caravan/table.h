/* Text in aligned columns, safe for a terminal: what is not printable shows as '?'. */
#pragma once

#include "common/base/memory.h"

#include <stdio.h>

typedef struct {
    char *text;
    int width; /* on the screen */
    bool ends_row;
} table_cell;

/* Starts zeroed. */
typedef ARRAY(table_cell) table;

void table_add(table *self, const char *utf8);
void table_end_row(table *self);
/* Also frees it. */
void table_print(table *self, FILE *out);
