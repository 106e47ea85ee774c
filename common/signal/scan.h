/* Takes pieces off the front of a C string. Each moves `*at` on only where it succeeds. */
#pragma once

#include "common/base/clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

/* One more than each hex digit's value; else 0. Data is random, so a branch would often miss. */
extern const uint8_t HEX_DIGIT_RANKS[256];

/* -1 for any other character. */
static inline int hex_digit_value(char character)
{
    return HEX_DIGIT_RANKS[(unsigned char)character] - 1;
}

/* Whether there were any. */
static inline bool scan_blanks(const char **at)
{
    const char *start = *at;
    while (is_blank(**at))
        (*at)++;
    return *at != start;
}

static inline bool scan_char(const char **at, char wanted)
{
    if (**at != wanted)
        return false;
    (*at)++;
    return true;
}

/* In any letter case. */
static inline bool scan_text(const char **at, const char *wanted)
{
    size_t length = strlen(wanted);
    if (strncasecmp(*at, wanted, length) != 0)
        return false;
    *at += length;
    return true;
}

/* Up to `max_digits` decimal digits, which is at most 9. Gives how many it took. */
static inline int scan_digits(const char **at, int max_digits, int *value)
{
    int count = 0;
    for (*value = 0; count < max_digits && is_digit(**at); count++)
        *value = *value * 10 + *(*at)++ - '0';
    return count;
}

/* Up to 8 hex digits. Gives how many it took. */
static inline int scan_hex(const char **at, uint32_t *value)
{
    const char *start = *at;
    uint32_t number = 0;
    int count = 0;
    for (int digit = 0; count < 8 && (digit = hex_digit_value(start[count])) >= 0; count++)
        number = number << 4 | (uint32_t)digit;
    *at = start + count;
    *value = number;
    return count;
}

static inline bool scan_hex_byte(const char **at, uint8_t *value)
{
    int high = hex_digit_value((*at)[0]), low = high < 0 ? -1 : hex_digit_value((*at)[1]);
    if (low < 0)
        return false;
    *value = (uint8_t)(high << 4 | low);
    *at += 2;
    return true;
}

/* A point and the digits after it, as millionths; 0 where there is none. Cuts off the rest. */
static inline int scan_millionths(const char **at)
{
    static const int WEIGHTS[] = {0, 100000, 10000, 1000, 100, 10, 1};
    if (**at != '.')
        return 0;
    const char *next = *at + 1;
    int value = 0, count = 0;
    for (; count < 6 && is_digit(*next); count++)
        value = value * 10 + (*next++ - '0');
    while (is_digit(*next))
        next++;
    *at = next;
    return value * WEIGHTS[count];
}

/* "12" or "12.5", in millionths: seconds give microseconds. Fails from 10^11 on. */
static inline bool scan_decimal(const char **at, int64_t *millionths)
{
    const char *next = *at;
    int64_t whole = 0;
    for (; is_digit(*next); next++)
        if ((whole = whole * 10 + (*next - '0')) >= INT64_C(100000000000))
            return false;
    if (next == *at)
        return false;
    *millionths = whole * 1000000 + scan_millionths(&next);
    *at = next;
    return true;
}
