#include "server/api/data/fixes.h"

#include "common/base/clock.h"
#include "server/stream/value.h"

#include <math.h>
#include <string.h>

#define PAIRING_US (900 * MILLISECOND_US) /* the most that the parts of one fix lie apart */

static bool holds(const fix_builder *self, int part)
{
    return *self->parts[part].text && self->newest_us <= self->parts[part].holds_until_us &&
           (self->parts[part].is_new || self->parts[part].may_be_silent || part == FIX_ALTITUDE);
}

bool fix_builder_finish(fix_builder *self, position_fix *ended)
{
    bool is_whole = (self->parts[FIX_LAT].is_new || self->parts[FIX_LON].is_new) &&
                    holds(self, FIX_LAT) && holds(self, FIX_LON);
    ended->time_us = self->newest_us;
    for (int part = 0; part < FIX_PARTS; part++) {
        memcpy(ended->parts[part], self->parts[part].text, NUMBER_TEXT_SIZE);
        if (!holds(self, part))
            ended->parts[part][0] = '\0';
        self->parts[part].is_new = false;
    }
    return is_whole;
}

bool fix_builder_take(fix_builder *self, const signal_def *signal, const sample *item,
                      position_fix *ended)
{
    int part = strcmp(signal->name, "lat") == 0   ? FIX_LAT
               : strcmp(signal->name, "lon") == 0 ? FIX_LON
                                                  : FIX_ALTITUDE;
    if (part != FIX_ALTITUDE && fabs(sample_value(signal, item)) > (part == FIX_LAT ? 90 : 180))
        return false;
    bool is_pair = self->parts[FIX_LAT].is_new && self->parts[FIX_LON].is_new;
    bool starts_next = (part != FIX_ALTITUDE && self->parts[part].is_new) ||
                       item->time_us - self->newest_us > (is_pair ? 0 : PAIRING_US);
    bool has_ended = starts_next && fix_builder_finish(self, ended);
    sample_format(signal, item, self->parts[part].text);
    self->parts[part].is_new = true;
    self->parts[part].may_be_silent = signal->longest_silence_us > 0;
    self->parts[part].holds_until_us =
        item->time_us + PAIRING_US + MIN(signal->longest_silence_us, DAY_US);
    if (part != FIX_ALTITUDE)
        self->newest_us = item->time_us;
    return has_ended;
}
