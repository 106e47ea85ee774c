/* A CSV file of who drives what: the columns driver, vehicle, from, and perhaps to. */
#pragma once

#include "tools/caravan/import/table.h"

#include <jansson.h>

typedef struct {
    json_t *assignments; /* as the API takes them */
    ARRAY(size_t) lines; /* of each */
} roster_csv;

/* Free it also where this fails. */
bool roster_csv_read(const char *path, table_options options, roster_csv *roster, error *err);
void roster_csv_free(roster_csv *self);
