#include "common/can/dbc/meaning.h"

#include "common/can/j1939.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Lists of words, each with a space on both sides. */
#define CHECK_WORDS                                                                                \
    " checksum chksum chksm cksum csum crc cs counter cntr cnt ctr alive rolling seq "
#define SETTING_WORDS                                                                              \
    " set setpoint target limit cmd command req request rq mode state status gear id index mux "   \
    "code "
#define QUANTITY_WORDS                                                                             \
    " speed spd rpm temp temperature torque angle pressure volt volts voltage current accel "      \
    "acceleration yaw pedal throttle level soc power distance rate "
#define ERROR_WORDS " accuracy error err dop sigma delta offset "
#define NO_UNITS                                                                                   \
    " - 1 0 none unitless nounit n/a na sed enum bit bool boolean flag status state ascii count "  \
    "counts cnt number undefined discrete hex raw "
#define NO_VALUE_WORDS                                                                             \
    " available unavailable notavailable na sna n error err invalid reserved care action "         \
    "supported unsupported unknown undefined unused "

static bool list_has(const char *list, const char *word, size_t length)
{
    char spaced[24] = " ";
    if (length + 3 > sizeof spaced || memchr(word, ' ', length))
        return false;
    for (size_t i = 0; i < length; i++)
        spaced[i + 1] = (char)tolower((unsigned char)word[i]);
    spaced[length + 1] = ' ';
    return strstr(list, spaced) != NULL;
}

/* Words end at anything but a letter, and where a capital starts one: "GPSLat_1" has two. */
static bool has_word(const char *text, const char *list)
{
    const unsigned char *at = (const unsigned char *)text;
    while (*at) {
        size_t length = 0;
        while (isalpha(at[length]) && !(length && isupper(at[length]) &&
                                        (islower(at[length - 1]) || islower(at[length + 1]))))
            length++;
        if (length && list_has(list, (const char *)at, length))
            return true;
        at += MAX(length, 1u);
    }
    return false;
}

static bool is_in_degrees(const char *unit)
{
    return !*unit || strcmp(unit, "°") == 0 || list_has(" deg degree degrees ", unit, strlen(unit));
}

static signal_kind kind_of_quantity(const char *name, const signal_def *signal)
{
    if (has_word(name, ERROR_WORDS))
        return SIGNAL_PHYSICAL;
    if (is_in_degrees(signal->unit) && signal->bits >= 20 && has_word(name, " lat latitude "))
        return SIGNAL_LATITUDE;
    if (is_in_degrees(signal->unit) && signal->bits >= 20 &&
        has_word(name, " lon long lng longitude "))
        return SIGNAL_LONGITUDE;
    if (is_in_degrees(signal->unit) && has_word(name, " heading bearing course "))
        return SIGNAL_ANGLE;
    bool is_total = has_word(name, " total lifetime ") &&
                    has_word(name, " distance hours used fuel energy revolutions ") &&
                    !strchr(signal->unit, '/');
    return signal->bits >= 16 && (is_total || has_word(name, " odo odometer mileage "))
               ? SIGNAL_COUNTER
               : SIGNAL_PHYSICAL;
}

signal_kind guess_signal_kind(const char *name, const signal_def *signal)
{
    enum { FEWEST_BITS = 6, MOST_SPECIAL_VALUES = 4 };
    if (signal->bits < FEWEST_BITS || has_word(name, CHECK_WORDS) || has_word(name, SETTING_WORDS))
        return has_word(name, " charge ") && signal->bits >= FEWEST_BITS &&
                       strcmp(signal->unit, "%") == 0
                   ? SIGNAL_PHYSICAL /* a state of charge */
                   : SIGNAL_STATE;
    bool has_unit = *signal->unit && !list_has(NO_UNITS, signal->unit, strlen(signal->unit));
    if (!has_unit && signal->label_count > MOST_SPECIAL_VALUES)
        return SIGNAL_STATE;
    signal_kind kind = kind_of_quantity(name, signal);
    bool is_measured = has_unit || signal->type >= SIGNAL_FLOAT32 || fabs(signal->factor) != 1 ||
                       (signal->bits >= 8 && has_word(name, QUANTITY_WORDS));
    return is_measured || kind == SIGNAL_COUNTER ? kind : SIGNAL_STATE;
}

raw_range guess_j1939_no_value(const char *name, const signal_def *signal)
{
    const raw_range none = {1, 0};
    if (signal->bits < 2 || signal->type != SIGNAL_UNSIGNED ||
        (signal->bits <= 8 && has_word(name, CHECK_WORDS)))
        return none;
    uint64_t failed = j1939_error(signal->bits), absent = j1939_not_available(signal->bits);
    const char *failed_label = signal_label_of(signal, failed);
    const char *absent_label = signal_label_of(signal, absent);
    bool failed_is_value = failed_label && !has_word(failed_label, NO_VALUE_WORDS);
    if (!absent_label || has_word(absent_label, NO_VALUE_WORDS))
        return (raw_range){failed_is_value ? absent : failed, all_ones(signal->bits)};
    return failed_label && !failed_is_value ? (raw_range){failed, absent - 1} : none;
}
