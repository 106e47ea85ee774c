/* The stores' formats, for what handles them all alike. */
#pragma once

#include "common/sql/sql.h"

extern const sql_format HISTORY_FORMAT, REGISTER_FORMAT, DEMAND_FORMAT, SINKS_FORMAT;

typedef struct {
    const char *name; /* for location_open */
    const sql_format *format;
} store_kind;

enum { STORE_COUNT = 4 };

static const store_kind STORES[STORE_COUNT] = {
    {"register", &REGISTER_FORMAT},
    {"history", &HISTORY_FORMAT},
    {"demand", &DEMAND_FORMAT},
    {"sinks", &SINKS_FORMAT},
};
