#include "server/apps/fuel/tank.h"

#include <math.h>
#include <string.h>

#define ARRIVAL_US (30 * SECOND_US) /* for the fuel, and a damped gauge, to settle on the slope */
#define LONG_STOP_US (3 * MINUTE_US)
#define LONGEST_SHIFT_US (30 * MINUTE_US)
#define LEAK_PERIOD_US (12 * HOUR_US)
#define STEADY_PCT 1.0
#define BURN_MARGIN 1.5 /* a gauge is far from linear */

/* Of driving, for a level to be worth anything, and to be good. */
enum { FEW_SLOTS = 2, ENOUGH_SLOTS = 6 };
enum { SPARSE_READINGS = 3 };

static void book(tank *self, double level, const tank_sink *sink)
{
    sink->take_use(sink->context, self->booked - (double)(float)level);
    self->booked = (float)level;
}

/* What of a change the engine cannot explain. */
static double unexplained(double change, double burnt, burn_evidence evidence)
{
    return change > 0 ? change
                      : MIN(change + burnt * (evidence == BURN_MEASURED ? BURN_MARGIN : 1), 0);
}

/* Gives the change, less what is known to have been burnt. */
static double tell(tank *self, tank_change change, double burnt, const tank_sink *sink)
{
    double amount = change.to - change.from + (change.evidence == BURN_MEASURED ? burnt : 0);
    change.amount = fabs(amount);
    bool is_news = change.kind != TANK_LEAK || !self->leak_quiet_until_us;
    if (is_news)
        sink->take_change(sink->context, &change);
    if (is_news && change.kind == TANK_LEAK)
        self->leak_quiet_until_us = change.scene->time_us + LEAK_PERIOD_US;
    self->booked += (float)amount;
    self->leak_from = self->leak_burnt = 0;
    return amount;
}

static tank_change_kind kind_of(double change)
{
    return change > 0 ? TANK_REFUEL : TANK_DROP;
}

static void settle_at_level(tank_stop *stop)
{
    memset(&stop->shift, 0, sizeof stop->shift);
    stop->follower = stop->level;
    stop->has_moved = false;
}

static void tell_in_stop(tank *self, tank_change change, double burnt, const tank_sink *sink)
{
    tank_stop *stop = &self->stop;
    float amount = (float)tell(self, change, burnt, sink);
    stop->before += amount;
    stop->first += amount;
    stop->parked_from = 0;
    stop->is_told = true;
    if (self->doubt.is_open)
        self->doubt.before += amount;
    gauge_forget_driving(&self->gauge);
    settle_at_level(stop);
}

static void tell_shift(tank *self, const tank_sink *sink)
{
    const tank_stop *stop = &self->stop;
    const tank_shift *shift = &stop->shift;
    tell_in_stop(self,
                 (tank_change){kind_of(stop->level - shift->from), &stop->scene, shift->from,
                               stop->level, .evidence = shift->evidence},
                 shift->burnt, sink);
}

/* 0 if too small. After a move, the slope may be another. */
static double shift_size(const tank_stop *stop, const tank_sink *sink)
{
    const tank_shift *shift = &stop->shift;
    double size = unexplained(stop->level - shift->from, shift->burnt, shift->evidence);
    bool counts = shift->is_shown && fabs(size) >= sink->least_change * (stop->has_moved ? 2 : 1);
    return counts ? stop->level - shift->from : 0;
}

/* A slow change must rest the longer, so that it is told once and whole. */
static bool shift_is_over(const tank_stop *stop, int64_t now_us)
{
    const tank_shift *shift = &stop->shift;
    bool needs_longer = shift->crosses_silence || stop->level > shift->from;
    int64_t least_us = shift->is_sudden ? LONG_STOP_US : needs_longer ? MINUTE_US : 15 * SECOND_US;
    return now_us - shift->moved_us >=
               CLAMP(shift->moved_us - shift->shown_us, least_us, 5 * MINUTE_US) ||
           now_us - shift->shown_us >= LONGEST_SHIFT_US;
}

/* The vehicle may have been moved in a silence, so the level while driving must agree. */
static bool driving_agrees(const tank_stop *stop, double size, const tank_sink *sink)
{
    return !stop->shift.crosses_silence ||
           copysign(1, size) * (stop->level - stop->before) >= 0.75 * sink->least_change;
}

static void follow_shift(tank *self, const tank_reading *reading, const tank_sink *sink)
{
    tank_stop *stop = &self->stop;
    tank_shift *shift = &stop->shift;
    int64_t now_us = reading->scene->time_us;
    if (!shift->is_open) {
        shift->is_open = true;
        shift->from = shift->mark = stop->follower;
        shift->evidence = (uint8_t)reading->evidence;
    }
    if (reading->evidence != shift->evidence && reading->evidence != BURN_NONE)
        shift->evidence = shift->evidence == BURN_NONE ? (uint8_t)reading->evidence : BURN_BOUNDED;
    shift->burnt += (float)reading->burnt;
    if (fabsf(stop->level - shift->mark) >= STEADY_PCT) {
        shift->mark = stop->level;
        shift->moved_us = now_us;
    }
    bool is_shown = fabs(reading->level - shift->from) >= sink->least_change / 2;
    bool leaps = fabsf(self->gauge.recent[0] - self->gauge.recent[1]) >= sink->least_change;
    if (is_shown && (!shift->is_shown || (leaps && shift_size(stop, sink) == 0))) {
        shift->shown_us = shift->moved_us = stop->scene.time_us = now_us;
        shift->crosses_silence = reading->follows_silence;
        shift->is_sudden = leaps && reading->interval_us < TANK_SPARSE_US;
    }
    shift->is_shown = is_shown || fabsf(stop->level - shift->from) >= sink->least_change / 2;
    double size = shift_size(stop, sink);
    if (size != 0 && shift_is_over(stop, now_us) && driving_agrees(stop, size, sink))
        tell_shift(self, sink);
}

/* With the engine off, nothing should go at all. */
static void watch_parked_leak(tank *self, const tank_reading *reading, const tank_sink *sink)
{
    tank_stop *stop = &self->stop;
    if (reading->evidence != BURN_NONE || stop->has_moved) {
        stop->parked_from = 0;
    } else if (stop->parked_from == 0) {
        stop->parked_from = stop->level;
    } else if (!stop->shift.is_shown && fabsf(stop->level - stop->follower) < STEADY_PCT &&
               stop->parked_from - stop->level >= sink->least_change) {
        tell_in_stop(self,
                     (tank_change){TANK_LEAK, reading->scene, stop->parked_from, stop->level,
                                   .evidence = BURN_NONE},
                     0, sink);
    }
}

static void open_stop(tank *self, const tank_reading *reading)
{
    tank_stop *stop = &self->stop;
    bool is_sparse = reading->interval_us >= TANK_SPARSE_US;
    stop->is_open = true;
    stop->start_us = reading->scene->time_us - (is_sparse ? reading->interval_us : 0);
    stop->before = self->gauge.slot_count >= FEW_SLOTS ? (float)gauge_driving(&self->gauge)
                   : self->doubt.is_open               ? self->doubt.before
                                                       : self->booked;
    stop->first = stop->level = stop->follower = stop->before;
    stop->has_moved = is_sparse;
    memcpy(&stop->scene, reading->scene, sizeof stop->scene);
}

/* Moves the follower; gives whether it has caught up with the level, or been passed by it. */
static bool catches_up(tank_stop *stop, const tank_reading *reading, const tank_sink *sink)
{
    int64_t interval_us = reading->follows_silence ? 0 : reading->interval_us;
    double reach = sink->most_burn_per_hour * (double)interval_us / HOUR_US;
    double gap = stop->level - stop->follower;
    bool is_passed = stop->shift.is_open && gap * (stop->follower - stop->shift.from) < 0;
    if (fabs(gap) <= reach || (is_passed && fabs(gap) < STEADY_PCT))
        return fabs(reading->level - stop->level) < sink->least_change / 2;
    if (stop->shift.is_open)
        stop->follower += (float)copysign(reach, gap);
    return false;
}

static void stand(tank *self, const tank_reading *reading, const tank_sink *sink)
{
    tank_stop *stop = &self->stop;
    if (!stop->is_open)
        open_stop(self, reading);
    bool is_sparse = reading->interval_us >= TANK_SPARSE_US;
    bool has_moved = is_sparse && (reading->has_moved || !reading->knows_motion);
    stop->readings = reading->has_moved ? 1 : (uint8_t)MIN(stop->readings + 1, GAUGE_RECENT);
    stop->level = (float)gauge_recent(&self->gauge, is_sparse ? SPARSE_READINGS : stop->readings);
    stop->burnt += (float)reading->burnt;
    stop->has_moved |= has_moved && (reading->has_moved || gauge_sloshes(&self->gauge));
    stop->hides_driving |= has_moved;
    if (!stop->shift.is_shown && !reading->follows_silence)
        memcpy(&stop->scene, reading->scene, sizeof stop->scene);
    if (!is_sparse && reading->scene->time_us - stop->start_us < ARRIVAL_US) {
        stop->first = stop->level;
        settle_at_level(stop);
        return;
    }
    if (stop->has_moved && reading->knows_motion && stop->readings == SPARSE_READINGS &&
        shift_size(stop, sink) == 0)
        settle_at_level(stop); /* on the slope that it has come to stand on */
    double steady = stop->shift.is_open ? stop->shift.from : stop->follower;
    if (!catches_up(stop, reading, sink)) {
        follow_shift(self, reading, sink);
    } else {
        settle_at_level(stop);
        stop->has_moved = is_sparse && reading->has_moved;
        book(self, is_sparse ? stop->level : self->booked + stop->level - steady, sink);
        if (has_moved && !reading->follows_silence) {
            stop->before = stop->first = stop->level;
            stop->burnt = 0;
        }
    }
    watch_parked_leak(self, reading, sink);
}

static void open_doubt(tank *self, const tank_reading *reading, double change, int64_t duration_us)
{
    const tank_stop *stop = &self->stop;
    tank_doubt *doubt = &self->doubt;
    if (!doubt->is_open || self->gauge.slot_count >= ENOUGH_SLOTS || change != 0) {
        memset(doubt, 0, sizeof *doubt);
        memcpy(&doubt->scene, &stop->scene, sizeof doubt->scene);
        doubt->is_open = true;
        doubt->before = stop->before;
        doubt->change = (float)change;
        doubt->is_brief = duration_us < LONG_STOP_US;
        doubt->evidence = stop->shift.is_open ? stop->shift.evidence : (uint8_t)reading->evidence;
    }
    doubt->burnt +=
        stop->hides_driving ? stop->burnt : CLAMP(stop->first - stop->level, 0, stop->burnt);
    gauge_forget_driving(&self->gauge);
}

static void leave(tank *self, const tank_reading *reading, const tank_sink *sink)
{
    tank_stop *stop = &self->stop;
    double size = shift_size(stop, sink);
    int64_t duration_us = reading->scene->time_us - stop->start_us;
    if (!stop->shift.crosses_silence && reading->scene->time_us - stop->shift.shown_us < ARRIVAL_US)
        size = 0; /* the slosh of driving off */
    if (size != 0 && !stop->shift.is_sudden && !stop->shift.crosses_silence && !stop->has_moved &&
        reading->knows_motion)
        tell_shift(self, sink);
    else if (size != 0 || (!stop->is_told && (duration_us >= LONG_STOP_US || stop->hides_driving)))
        open_doubt(self, reading, stop->has_moved ? 0 : size, duration_us);
    memset(stop, 0, sizeof *stop);
}

/* The less driving there has been, the larger the change must be. */
static void judge_doubt(tank *self, const tank_sink *sink)
{
    tank_doubt *doubt = &self->doubt;
    int slots = self->gauge.slot_count;
    double after = gauge_driving(&self->gauge), change = after - doubt->before;
    double size = fabs(unexplained(change, doubt->burnt, doubt->evidence));
    double least = sink->least_change * (doubt->is_brief ? 2 : 1) *
                   (1 + (double)(GAUGE_SLOTS - slots) / GAUGE_SLOTS);
    bool is_borne_out = change * doubt->change > 0 && slots >= FEW_SLOTS &&
                        size >= MAX(sink->least_change, fabsf(doubt->change)) / 2;
    if (is_borne_out)
        after = doubt->before + doubt->change;
    bool is_real = is_borne_out || (slots >= ENOUGH_SLOTS && size >= least);
    if (is_real)
        tell(self,
             (tank_change){kind_of(change), &doubt->scene, doubt->before, after,
                           .evidence = doubt->evidence},
             is_borne_out ? 0 : doubt->burnt, sink);
    if (is_real || slots == GAUGE_SLOTS)
        memset(doubt, 0, sizeof *doubt);
}

static void watch_driving_leak(tank *self, const tank_reading *reading, double level,
                               const tank_sink *sink)
{
    if (self->leak_from == 0)
        self->leak_from = reading->evidence == BURN_MEASURED ? (float)level : 0;
    else if (-unexplained(level - self->leak_from, self->leak_burnt, BURN_MEASURED) >=
             BURN_MARGIN * sink->least_change)
        tell(self,
             (tank_change){TANK_LEAK, reading->scene, self->leak_from, level,
                           .evidence = BURN_MEASURED},
             self->leak_burnt, sink);
}

static void drive(tank *self, const tank_reading *reading, const tank_sink *sink)
{
    if (self->doubt.is_open) /* the median lies halfway through the driving */
        self->doubt.burnt += (float)reading->burnt / 2;
    if (!gauge_drive(&self->gauge, reading->scene->time_us, reading->interval_us))
        return;
    if (self->doubt.is_open)
        judge_doubt(self, sink);
    if (self->doubt.is_open || self->gauge.slot_count < ENOUGH_SLOTS)
        return;
    double level = gauge_driving(&self->gauge);
    if (self->gauge.slot_count == GAUGE_SLOTS)
        watch_driving_leak(self, reading, level, sink);
    book(self, level, sink);
}

static void count_burn(tank *self, const tank_reading *reading)
{
    int64_t period_us = time_floor(reading->scene->time_us, LEAK_PERIOD_US);
    if (reading->evidence == BURN_BOUNDED || period_us != self->leak_period_us)
        self->leak_from = 0;
    self->leak_period_us = period_us;
    self->leak_burnt = self->leak_from == 0 ? 0 : self->leak_burnt + (float)reading->burnt;
    if (self->leak_quiet_until_us < reading->scene->time_us)
        self->leak_quiet_until_us = 0;
}

void tank_take(tank *self, const tank_reading *reading, const tank_sink *sink)
{
    if (self->gauge.recent_count == 0)
        self->booked = (float)reading->level;
    gauge_add(&self->gauge, reading->level);
    count_burn(self, reading);
    bool is_dense = reading->interval_us < TANK_SPARSE_US;
    bool seems_to_move = !reading->knows_motion && gauge_sloshes(&self->gauge);
    if (self->stop.is_open && is_dense && (reading->has_moved || seems_to_move))
        leave(self, reading, sink);
    if (is_dense && (reading->is_moving || seems_to_move))
        drive(self, reading, sink);
    else
        stand(self, reading, sink);
}
