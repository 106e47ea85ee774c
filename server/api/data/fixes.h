/* Pairs the samples of lat and lon into fixes. They may come in different frames, and under a dead
 * band one may stay silent while the other moves.
 */
#pragma once

#include "common/signal/text.h"

enum { FIX_LAT, FIX_LON, FIX_ALTITUDE, FIX_PARTS };

typedef struct {
    int64_t time_us;
    char parts[FIX_PARTS][NUMBER_TEXT_SIZE]; /* the altitude is empty where there is none */
} position_fix;

/* Starts zeroed. */
typedef struct {
    struct {
        char text[NUMBER_TEXT_SIZE];
        int64_t holds_until_us;
        bool is_new, may_be_silent;
    } parts[FIX_PARTS];
    int64_t newest_us;
} fix_builder;

/* Takes measured samples of lat, lon and altitude in order. True if that has ended a fix. */
bool fix_builder_take(fix_builder *self, const signal_def *signal, const sample *item,
                      position_fix *ended);
bool fix_builder_finish(fix_builder *self, position_fix *ended);
