#include "server/apps/travel.h"

#include "common/base/clock.h"
#include "common/geo/globe.h"

#include <math.h>

enum {
    CHORD_M = 25,
    PROGRESS_M = 50,  /* within PROGRESS_US, or it stands */
    LEAVING_M = 100,  /* from the anchor; half of it after a short halt */
    CERTAIN_M = 300,  /* no fix wanders so far for long */
    LEAVING_KMH = 15, /* nor shows such a speed */
    STANDING_KMH = 2,
    LEAVING_FIXES = 3,
    AVERAGED_FIXES = 16,
};

#define PROGRESS_US (30 * SECOND_US)
#define HALT_US (3 * MINUTE_US)

static double metres_between(const travel_fix *a, const travel_fix *b)
{
    globe_point from = globe_point_at(a->latitude, a->longitude);
    globe_point to = globe_point_at(b->latitude, b->longitude);
    return globe_distance_m(&from, &to);
}

static double kmh_of(double metres, int64_t elapsed_us)
{
    return elapsed_us > 0 ? 3.6 * metres * SECOND_US / (double)elapsed_us : 0;
}

void travel_stop(travel_state *self)
{
    self->is_travelling = false;
    self->counted = self->progress = self->behind = self->latest;
    self->away_m = self->speed_kmh = 0;
    self->leaving = 0;
    self->averaged = 1;
}

/* The anchor is one fix, and as far off as any. Departures are judged from the mean. */
static void average(travel_state *self, const travel_fix *fix)
{
    travel_fix *mean = &self->behind;
    if (self->averaged == AVERAGED_FIXES || self->leaving > 0)
        return;
    self->averaged++;
    mean->latitude += (fix->latitude - mean->latitude) / self->averaged;
    mean->longitude += remainder(fix->longitude - mean->longitude, 360) / self->averaged;
}

static bool is_leaving(travel_state *self, const travel_fix *fix, double gnss_kmh,
                       wheel_evidence wheels)
{
    double away_m = metres_between(&self->behind, fix);
    int64_t elapsed_us = fix->time_us - self->latest.time_us;
    bool is_sparse = elapsed_us >= PROGRESS_US;
    bool has_just_halted =
        self->has_travelled ? fix->time_us - self->counted.time_us < HALT_US : elapsed_us == 0;
    bool is_quick = kmh_of(away_m - self->away_m, elapsed_us) >= LEAVING_KMH / 2.0;
    bool leads_away = away_m > CERTAIN_M;
    if (wheels == WHEELS_UNKNOWN && isnan(gnss_kmh))
        leads_away |= is_quick && away_m > (has_just_halted ? LEAVING_M / 2 : LEAVING_M);
    else if (wheels == WHEELS_UNKNOWN)
        leads_away |=
            gnss_kmh >= LEAVING_KMH && (has_just_halted || (is_quick && away_m > CHORD_M));
    leads_away |= is_sparse && self->leaving > 0 && away_m > LEAVING_M;
    self->leaving = leads_away ? self->leaving + 1 : 0;
    self->away_m = away_m;
    bool is_plain = self->leaving > 1 || away_m > CERTAIN_M || gnss_kmh >= LEAVING_KMH;
    return self->leaving >= LEAVING_FIXES ||
           (leads_away && is_sparse && away_m > LEAVING_M && is_plain) ||
           (leads_away && has_just_halted && gnss_kmh >= LEAVING_KMH);
}

static bool has_stopped(travel_state *self, const travel_fix *fix, double gnss_kmh)
{
    if (metres_between(&self->progress, fix) >= PROGRESS_M)
        self->progress = *fix;
    return gnss_kmh < STANDING_KMH || fix->time_us - self->progress.time_us >= PROGRESS_US;
}

/* A short chord that leads back is noise, or else a U-turn, which loses little. */
static bool jitters(const travel_state *self, const travel_fix *fix, double chord_m,
                    double gnss_kmh)
{
    return !(gnss_kmh >= LEAVING_KMH) && chord_m >= CHORD_M && chord_m < LEAVING_M &&
           metres_between(&self->behind, fix) < metres_between(&self->behind, &self->counted);
}

double travel_take(travel_state *self, const travel_fix *fix, double gnss_kmh,
                   wheel_evidence wheels)
{
    if (!self->has_fix) {
        self->has_fix = true;
        self->latest = *fix;
        travel_stop(self);
    }
    double chord_m = metres_between(&self->counted, fix);
    bool was_travelling = self->is_travelling;
    if (wheels == WHEELS_TURN || (!was_travelling && is_leaving(self, fix, gnss_kmh, wheels))) {
        self->speed_kmh =
            kmh_of(metres_between(&self->latest, fix), fix->time_us - self->latest.time_us);
        self->is_travelling = self->has_travelled = true;
        self->behind = self->counted;
        self->latest = self->counted = self->progress = *fix;
        self->away_m = 0;
        self->leaving = self->averaged = 0;
        return chord_m;
    }
    self->latest = *fix;
    if (!was_travelling) {
        average(self, fix);
        return 0;
    }
    if (jitters(self, fix, chord_m, gnss_kmh)) {
        travel_stop(self);
        return 0;
    }
    if (has_stopped(self, fix, gnss_kmh)) {
        travel_stop(self);
        return chord_m;
    }
    if (chord_m < CHORD_M)
        return 0;
    self->speed_kmh = kmh_of(chord_m, fix->time_us - self->counted.time_us);
    self->behind = self->counted;
    self->counted = *fix;
    return chord_m;
}
