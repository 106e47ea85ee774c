/* Turns the SQL of dialect.h into PostgreSQL's. */
#pragma once

#include "common/base/buffer.h"

enum { MAX_PARAMETERS = 32 };

typedef struct {
    int count;     /* the highest number */
    uint32_t used; /* a bit for each that occurs, from $1 */
} parameter_set;

/* Appends to `out`. */
parameter_set translate_sql(const char *text, buffer *out);
