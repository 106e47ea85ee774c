/* One thing read from a vehicle, live or from a log. */
#pragma once

#include "common/can/frame.h"

#include <stdbool.h>

enum { SENTENCE_SIZE = 168 };

typedef struct {
    int64_t time_us;
    char text[SENTENCE_SIZE]; /* an NMEA sentence, from "$" to its checksum */
} gnss_sentence;

typedef enum { READING_FRAME, READING_SENTENCE } reading_kind;

typedef struct {
    reading_kind kind;
    union {
        int64_t time_us; /* both kinds start with it */
        bus_frame frame;
        gnss_sentence sentence;
    };
} reading;

/* Whether a log's time is a date. One before 1990 counts from a boot or from the log's start. */
static inline bool time_is_date(int64_t time_us)
{
    return time_us >= INT64_C(631152000000000);
}
