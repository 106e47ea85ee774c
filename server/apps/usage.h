/* What a vehicle did over some time: the sum of its views' steps. */
#pragma once

#include "server/apps/view.h"

/* Starts zeroed. */
typedef struct {
    double distance_m, fuel_l, energy_kwh, top_speed_kmh;
    int64_t moving_us, idle_us;
    uint32_t distance_sources, fuel_sources; /* a bit for each view_source */
} usage;

/* Of one view. Without a counter or a rate, fuel comes from the level, if the tank's size is known.
 */
usage usage_of(const vehicle_view *view, double tank_l, double battery_kwh);
void usage_add(usage *self, const usage *more);

/* NAN where the vehicle's signals do not tell. */
double usage_fuel_l(const usage *self);
double usage_energy_kwh(const usage *self);

enum { SOURCES_TEXT_SIZE = 128 };

/* As "speed+position". Gives `text`. */
const char *usage_spell_sources(uint32_t sources, char text[SOURCES_TEXT_SIZE]);

static inline double seconds_of(int64_t duration_us)
{
    return (double)duration_us / SECOND_US;
}

static inline double hours_of(int64_t duration_us)
{
    return (double)duration_us / HOUR_US;
}
