#include "server/apps/level_use.h"

#include <math.h>

enum { REFILL_PCT = 4, SLOSHING_REFILL_PCT = 8, UNSEEN_CHANGE_PCT = 10, STEPS_PER_PCT = 10000 };

#define FILLED_PCT 0.3 /* so far below its peak, a refill is over */
#define MOST_WEIGHT 0.5
#define SETTLING_US (2 * MINUTE_US) /* one reading of a sloshing tank is no base */

double level_use_take(level_use *self, const view_value *level, int64_t smoothing_us)
{
    if (!level->is_new || !level->is_known || level->value <= 0) /* 0 is a sensor dropping out */
        return 0;
    int64_t elapsed_us = level->time_us - self->time_us;
    self->time_us = level->time_us;
    if (self->smooth_pct == 0 || (elapsed_us > VIEW_SILENCE_US &&
                                  fabs(level->value - self->smooth_pct) > UNSEEN_CHANGE_PCT)) {
        self->smooth_pct = self->lowest_pct = level->value;
        self->is_filling = false;
        self->averaged_us = 0;
        return 0;
    }
    self->averaged_us = MIN(self->averaged_us + elapsed_us, smoothing_us);
    double weight =
        self->averaged_us ? MIN((double)elapsed_us / (double)self->averaged_us, MOST_WEIGHT) : 1;
    double smooth_pct = self->smooth_pct + weight * (level->value - self->smooth_pct);
    self->smooth_pct = round(smooth_pct * STEPS_PER_PCT) / STEPS_PER_PCT; /* so that it forgets */
    if (self->averaged_us < MIN(SETTLING_US, smoothing_us))
        self->lowest_pct = self->smooth_pct;
    if (self->smooth_pct > self->lowest_pct + (smoothing_us ? SLOSHING_REFILL_PCT : REFILL_PCT)) {
        self->is_filling = true;
        self->averaged_us = 0;
    }
    if (self->is_filling) {
        self->lowest_pct = MAX(self->lowest_pct, self->smooth_pct);
        self->is_filling = self->smooth_pct > self->lowest_pct - FILLED_PCT;
    }
    if (self->is_filling || self->smooth_pct >= self->lowest_pct)
        return 0;
    double used_pct = self->lowest_pct - self->smooth_pct;
    self->lowest_pct = self->smooth_pct;
    return used_pct;
}
