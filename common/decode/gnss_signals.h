/* Signals from NMEA sentences. Several sentences tell of one fix; each value comes out once. */
#pragma once

#include "common/decode/output.h"
#include "common/gnss/nmea.h"

enum { GNSS_SENTENCES_PER_FIX = 12 };

typedef struct {
    uint32_t first_signal;

    /* The fix at hand. */
    int64_t time_of_day_us;
    unsigned given, invalid; /* a bit for each nmea_value */
    bool has_fix;
    char addresses[GNSS_SENTENCES_PER_FIX][6]; /* of its sentences so far */
    size_t address_count;

    /* The latest valid fix that has a date. */
    bool has_utc;
    int64_t utc_us, reading_us;
} gnss_signals;

/* Defines its signals. */
gnss_signals gnss_signals_start(decoder_output *output);

/* False for a malformed sentence. */
bool gnss_signals_take(gnss_signals *self, const char *sentence, decoder_output *output);
