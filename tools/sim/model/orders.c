#include "tools/sim/model/orders.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tools/sim/model/noise.h"

typedef enum { ANYWHERE, SUBURBS, OFFICES, OLD_TOWN } district;

/* People who ride between two districts around one time of day. */
typedef struct {
    district from, to;
    double peak_hour, spread_hours;
    double on_workdays, at_weekends; /* the busyness that it adds at its peak */
} flow;

static const flow FLOWS[] = {
    {ANYWHERE, ANYWHERE, 14, 7, 0.2, 0.25},    {SUBURBS, OFFICES, 8, 1.2, 0.85, 0.05},
    {OFFICES, SUBURBS, 17.5, 1.5, 0.8, 0.05},  {SUBURBS, OLD_TOWN, 19.5, 2, 0.1, 0.4},
    {OLD_TOWN, ANYWHERE, 23.5, 1.8, 0.2, 0.7},
};

static double flow_busyness(const flow *self, int64_t time_us)
{
    int64_t weekday = (time_us / DAY_US + 3) % 7; /* from Monday */
    double hour = (double)(time_us % DAY_US) / HOUR_US;
    double spreads = remainder(hour - self->peak_hour, 24) / self->spread_hours;
    return (weekday < 5 ? self->on_workdays : self->at_weekends) * exp(-spreads * spreads / 2);
}

double orders_busyness(int64_t time_us)
{
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(FLOWS); i++)
        sum += flow_busyness(&FLOWS[i], time_us);
    return sum;
}

static junction junction_near(prng *random, int x, int y, double spread_blocks)
{
    junction at;
    do {
        at.x = (int16_t)lround(x + noise_normal(random, spread_blocks));
        at.y = (int16_t)lround(y + noise_normal(random, spread_blocks));
    } while (!city_has(at));
    return at;
}

static junction junction_in(prng *random, district where)
{
    if (where == SUBURBS)
        return prng_unit(random) < 0.5 ? junction_near(random, -12, 11, 4)
                                       : junction_near(random, 13, -12, 4);
    if (where == OFFICES)
        return junction_near(random, 3, 4, 3);
    return where == OLD_TOWN ? junction_near(random, -8, -8, 2.5) : junction_near(random, 0, 0, 14);
}

ride orders_draw(prng *random, int64_t time_us)
{
    double rest = prng_unit(random) * orders_busyness(time_us);
    const flow *chosen = FLOWS;
    while (chosen < &FLOWS[COUNT_OF(FLOWS) - 1] && (rest -= flow_busyness(chosen, time_us)) > 0)
        chosen++;
    junction from = junction_in(random, chosen->from);
    return (ride){from, junction_in(random, chosen->to)};
}

double orders_fare(double distance_m, int64_t duration_us)
{
    return 3 + 1.6 * distance_m / 1000 + 0.3 * (double)duration_us / MINUTE_US;
}
