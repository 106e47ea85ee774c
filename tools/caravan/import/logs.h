/* Imports CAN and NMEA logs, each file as a source of its own. */
#pragma once

#include "tools/caravan/client.h"
#include "tools/caravan/decode_flags.h"
#include "tools/caravan/import/file_list.h"

typedef struct {
    client *server;
    const char *vehicle;
    const decode_flags *decoding;
    const file_list *logs;
    const int64_t *start_us; /* may be NULL */
    bool replace;
} log_import;

bool is_can_log(const char *path);

/* Tells what became of each file. False if one failed, or none had anything to import. */
bool import_logs(const log_import *job);
