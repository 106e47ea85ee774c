/* The options that say what to decode, for every command that reads logs. */
#pragma once

#include "common/cli/options.h"
#include "common/decode/decoder.h"

/* Starts zeroed; `free(flags.dbcs.items)` ends it. */
typedef struct {
    word_list dbcs;
    const char *encoding, *nmea;
    bool obd, j1939;
} decode_flags;

/* clang-format off */
#define DECODE_OPTIONS(self) \
    {"dbc", "[IFACE=]FILE", "a DBC file, for all interfaces or one", .list = &(self)->dbcs}, \
    {"encoding", "NAME", "of the text in DBC and CSV files (UTF-8)", .text = &(self)->encoding}, \
    {"obd", NULL, "read OBD-II replies", .flag = &(self)->obd}, \
    {"j1939", NULL, "read a truck's FMS signals (on without --dbc)", .flag = &(self)->j1939}, \
    {"nmea", "FILE", "a GNSS receiver's log", .text = &(self)->nmea}
/* clang-format on */

decoder *decode_flags_open(const decode_flags *self, event_sink events, error *err);
