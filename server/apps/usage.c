#include "server/apps/usage.h"

#include <math.h>
#include <string.h>

usage usage_of(const vehicle_view *view, double tank_l, double battery_kwh)
{
    const view_value *signals = view->signals;
    usage step = {view->step.distance_m, view->step.fuel_l,    0,
                  view->speed_kmh,       view->step.moving_us, view->step.idle_us};
    if (step.distance_m > 0)
        step.distance_sources = 1u << view->step.distance_source;
    if (view->step.fuel_source != SOURCE_NONE) {
        step.fuel_sources = 1u << view->step.fuel_source;
    } else if (tank_l > 0 && signals[VIEW_FUEL_LEVEL].is_fresh &&
               !signals[VIEW_FUEL_RATE].is_known && !signals[VIEW_FUEL_USED].is_known) {
        step.fuel_l = view->step.tank_pct / 100 * tank_l;
        step.fuel_sources = 1u << SOURCE_FUEL_LEVEL;
    }
    if (battery_kwh > 0 && signals[VIEW_SOC].is_fresh) {
        step.energy_kwh = view->step.battery_pct / 100 * battery_kwh;
        step.fuel_sources |= 1u << SOURCE_SOC;
    }
    return step;
}

void usage_add(usage *self, const usage *more)
{
    self->distance_m += more->distance_m;
    self->fuel_l += more->fuel_l;
    self->energy_kwh += more->energy_kwh;
    self->top_speed_kmh = MAX(self->top_speed_kmh, more->top_speed_kmh);
    self->moving_us += more->moving_us;
    self->idle_us += more->idle_us;
    self->distance_sources |= more->distance_sources;
    self->fuel_sources |= more->fuel_sources;
}

double usage_fuel_l(const usage *self)
{
    return self->fuel_sources & ~(1u << SOURCE_SOC) ? self->fuel_l : NAN;
}

double usage_energy_kwh(const usage *self)
{
    return self->fuel_sources & 1u << SOURCE_SOC ? self->energy_kwh : NAN;
}

const char *usage_spell_sources(uint32_t sources, char text[SOURCES_TEXT_SIZE])
{
    char *end = text;
    *end = '\0';
    for (view_source source = SOURCE_NONE + 1; source < SOURCE_COUNT; source++)
        if (sources & 1u << source)
            end = stpcpy(stpcpy(end, end > text ? "+" : ""), view_source_name(source));
    return text;
}
