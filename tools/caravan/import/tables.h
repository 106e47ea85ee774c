/* Imports CSV files of readings or rides, each as a source of its own. */
#pragma once

#include "tools/caravan/client.h"
#include "tools/caravan/import/file_list.h"
#include "tools/caravan/import/table.h"

enum { TABLE_MAX_VEHICLES = 10000 };

typedef struct {
    client *server;
    const char *vehicle; /* "{}" in it stands for what a row has in the column of vehicles */
    const char *only;    /* takes just the rows with this in that column; may be NULL */
    const file_list *files;
    table_options options;
    const int64_t *start_us; /* may be NULL */
    bool replace, enrols;
} table_import;

/* Tells what became of each file. Nothing is sent of one that has a fault. False if one failed, or
 * none had anything to import. */
bool import_tables(const table_import *job);
