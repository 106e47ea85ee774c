#include "server/stream/repair/clean.h"

#include <math.h>

#define REPEAT_US (3 * SECOND_US)
#define REPEAT_KMH 20.0
#define REPEAT_M 50.0
#define NOISE_KMH 1.0

static bool is_no_place(const witnessed *lat, const witnessed *lon)
{
    return (lat && fabs(lat->value) > 90) || (lon && fabs(lon->value) > 180) ||
           (lat && lon && lat->value == 0 && lon->value == 0);
}

/* A receiver in a tunnel, or a phone, gives its last fix again and again. */
static bool is_repeat(witnesses *others, const witnessed *lat, const witnessed *lon, int64_t now_us)
{
    int64_t since_us = MAX(lat->since_us, lon->since_us);
    if (now_us - since_us < REPEAT_US)
        return false;
    const witnessed *wheels = witness_ask(others, ROLE_SPEED, now_us, 10 * SECOND_US);
    if (!wheels)
        return false;
    double kmh = fabs(wheels->value);
    /* A speed that has not changed since could be the one that is stuck. */
    return kmh > REPEAT_KMH && wheels->since_us > MAX(since_us, now_us - MINUTE_US) &&
           kmh / KMH_PER_M_S * (double)(now_us - since_us) / SECOND_US > REPEAT_M;
}

static sample_flaw flaw_of_fix(cleaner *self, const instant *now)
{
    witnesses *others = &self->witnesses;
    /* An axis under a dead band may have been silent. */
    const witnessed *lat = witness_ask(others, ROLE_LAT, now->time_us, 30 * SECOND_US);
    const witnessed *lon = witness_ask(others, ROLE_LON, now->time_us, 30 * SECOND_US);
    if (is_no_place(lat, lon))
        return FLAW_NO_FIX;
    if (lat && lon && is_repeat(others, lat, lon, now->time_us))
        return FLAW_REPEAT;
    const double metres[] = {METRES_PER_DEGREE,
                             METRES_PER_DEGREE * (lat ? cos(lat->value * M_PI / 180) : 0.5)};
    bool is_jump = false;
    for (signal_role axis = ROLE_LAT; axis <= ROLE_LON; axis++)
        if (instant_has(now, axis))
            is_jump |= jump_is_made(&self->jumps[axis], others,
                                    (axis_fix){now->time_us, now->values[axis]}, metres[axis]);
    if (is_jump)
        return FLAW_JUMP;
    bool drifts =
        lat && lon &&
        drift_is_seen(&self->drift, others, (place_mark){now->time_us, lat->value, lon->value},
                      metres[ROLE_LON]);
    return drifts ? FLAW_DRIFT : FLAW_NONE;
}

void cleaner_judge(cleaner *self, instant *now)
{
    witnesses *others = &self->witnesses;
    witnesses_take(others, now);
    stuck_judge(&self->stuck, others, now);
    if (!instant_has(now, ROLE_LAT) && !instant_has(now, ROLE_LON))
        return;
    sample_flaw flaw = flaw_of_fix(self, now);
    now->flaws[ROLE_LAT] = now->flaws[ROLE_LON] = (uint8_t)flaw;
    if (flaw != FLAW_DRIFT)
        return;
    const witnessed *gnss = witness_ask(others, ROLE_GNSS_SPEED, now->time_us, 0);
    if (gnss && gnss->value > NOISE_KMH) {
        now->flaws[ROLE_GNSS_SPEED] = FLAW_DRIFT;
        others->is_upset |= !instant_has(now, ROLE_GNSS_SPEED);
    }
}
