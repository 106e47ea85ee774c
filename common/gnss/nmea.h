/* NMEA 0183 sentences that tell position, movement or time, from any talker:
 * RMC, GGA, GNS, GLL, VTG and ZDA. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

/* Each value is a whole number of these steps. */
typedef enum {
    NMEA_LATITUDE,   /* 1e-7 degrees */
    NMEA_LONGITUDE,  /* 1e-7 degrees */
    NMEA_ALTITUDE,   /* cm above sea level */
    NMEA_SPEED,      /* 0.001 knots */
    NMEA_COURSE,     /* 0.01 degrees from true north */
    NMEA_QUALITY,    /* GGA's code */
    NMEA_SATELLITES, /* in use */
    NMEA_HDOP,       /* 0.01 */
    NMEA_VALUE_COUNT,
} nmea_value;

/* The values that only a fix gives, a bit each. */
enum { NMEA_FIX_VALUES = (1 << NMEA_QUALITY) - 1 };

typedef enum {
    NMEA_FIX_UNSTATED,
    NMEA_FIX_VALID,
    NMEA_FIX_NONE, /* by its flag, an empty position, or one at exactly 0/0 */
} nmea_fix;

typedef struct {
    char address[6]; /* talker and type: "GNRMC" */
    nmea_fix fix;
    bool has_time, has_date;
    int64_t time_of_day_us, midnight_us; /* UTC */
    unsigned present;                    /* a bit for each of `values` */
    int64_t values[NMEA_VALUE_COUNT];
} nmea_report;

typedef enum { NMEA_BROKEN, NMEA_OTHER, NMEA_READ } nmea_result;

/* `text` starts at "$". A checksum must be right where there is one; what follows it is ignored. */
nmea_result nmea_parse(const char *text, nmea_report *report, error *err);

/* The time with this time of day that lies within 12 hours of `near_us`. */
int64_t nmea_time_near(int64_t time_of_day_us, int64_t near_us);
