/* Times and values as every output spells them. Each gives the length that it wrote. */
#pragma once

#include "common/signal/signal.h"

enum { NUMBER_TEXT_SIZE = 40, TIME_TEXT_SIZE = 40 };

/* The physical value: exact where factor and offset are short decimals (0.3, not
 * 0.30000000000000004) and for 64-bit integers. A valid JSON number, if it is finite. */
size_t format_signal_value(const signal_def *signal, uint64_t raw, char text[NUMBER_TEXT_SIZE]);

/* The same for many values of one signal, which must outlive it. */
typedef struct {
    const signal_def *signal;
    bool is_exact;
    int places;
    int64_t factor, offset; /* times ten to the power of `places` */
} value_format;

value_format value_format_of(const signal_def *signal);
size_t format_value(const value_format *self, uint64_t raw, char text[NUMBER_TEXT_SIZE]);

/* The shortest text that reads back as the same double. */
size_t format_number(double value, char text[NUMBER_TEXT_SIZE]);

/* Just the six decimals of a time, over those in a text of the same second. */
void format_microseconds(uint32_t microseconds, char text[6]);
/* Unix seconds with six decimals. */
size_t format_time(int64_t time_us, char text[TIME_TEXT_SIZE]);
/* 2024-02-29T23:59:59.750000Z */
size_t format_time_iso(int64_t time_us, char text[TIME_TEXT_SIZE]);

/* Unix seconds, or an ISO 8601 date with or without a time. One without a zone is local. */
bool parse_time(const char *text, int64_t *time_us, error *err);
