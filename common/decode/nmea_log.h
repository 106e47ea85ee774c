/* The sentences of an NMEA log, each at the UTC of its fix. Dates are taken as they stand. */
#pragma once

#include "common/can/log/input.h"
#include "common/decode/reading.h"

typedef struct {
    log_input *input;
    bool has_time, has_fix_date;
    int64_t time_us; /* of the latest sentence */
    uint64_t sentence_count;
} nmea_log;

/* Borrows `input`, and looks ahead for its first date. A log without one is put within 12 hours of
 * `near_us` where that is a date, and otherwise starts on 1 January 1970. */
nmea_log nmea_log_start(log_input *input, int64_t near_us);

/* False at the end. A broken sentence is reported to the input, and skipped. */
bool nmea_log_next(nmea_log *self, gnss_sentence *sentence);
