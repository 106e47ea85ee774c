#include "server/apps/demand/pricing.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>

/* Added to demand and supply alike, so that one order or vehicle more moves the price little. */
static const double STEADYING_ORDERS = 3;
static const double HALF_A_CENT = 0.005;

static void sum_neighbourhood(zone_price *self, const market *now, size_t zone, double neighbour_km)
{
    self->orders = now->zones[zone].expected;
    self->vehicles = now->zones[zone].free_count;
    for (size_t i = 0; neighbour_km > 0 && i < now->zone_count; i++) {
        const market_zone *other = &now->zones[i];
        if (i == zone || isnan(other->expected))
            continue;
        double reaches =
            globe_distance_m(&now->zones[zone].centre, &other->centre) / 1000 / neighbour_km;
        double share = exp2(-reaches * reaches);
        self->orders += share * other->expected;
        self->vehicles += share * other->free_count;
    }
}

void price_update(zone_price *self, const market *now, size_t zone,
                  const pricing_settings *settings, int64_t now_us)
{
    sum_neighbourhood(self, now, zone, settings->neighbour_km);
    double pressure = (self->orders + STEADYING_ORDERS) /
                      (self->vehicles * settings->orders_per_vehicle + STEADYING_ORDERS);
    self->unbounded = isnan(pressure) ? 1 : pow(pressure, settings->sensitivity);
    self->target = CLAMP(self->unbounded, settings->minimum, settings->maximum);

    double minutes = self->time_us ? (double)MAX(now_us - self->time_us, 0) / MINUTE_US : 0;
    double reach = minutes * settings->change_per_minute;
    double before = self->time_us ? self->multiplier : 1;
    double moved = CLAMP(self->target, before - reach, before + reach);
    self->multiplier = CLAMP(moved, settings->minimum, settings->maximum);
    self->time_us = now_us;
}

void price_explain(const zone_price *self, const market_zone *zone,
                   const pricing_settings *settings, buffer *lines)
{
    if (isnan(zone->expected)) {
        buffer_printf(lines, "there is no forecast yet\n");
    } else {
        buffer_printf(lines, "%.1f orders expected in 30 minutes, for %d free vehicle%s\n",
                      zone->expected, zone->free_count, zone->free_count == 1 ? "" : "s");
        if (self->orders + self->vehicles > zone->expected + zone->free_count + 0.05)
            buffer_printf(lines, "with nearby zones, %.1f orders for %.1f vehicles\n", self->orders,
                          self->vehicles);
    }
    if (fabs(self->unbounded - self->target) >= HALF_A_CENT)
        buffer_printf(lines, "%.2f would be %s of %.2f\n", self->unbounded,
                      self->unbounded > self->target ? "over the maximum" : "under the minimum",
                      self->target);
    if (fabs(self->multiplier - self->target) >= HALF_A_CENT)
        buffer_printf(lines, "%s to %.2f, by at most %g a minute\n",
                      self->target > self->multiplier ? "rising" : "falling", self->target,
                      settings->change_per_minute);
}
