/* One thing read from a vehicle, live or from a log. */
#pragma once

#include "common/can/frame.h"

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
