/* dispatch_city POLICY TAXIS DAYS SEED: how many of the simulated city's orders its taxis serve.
 *
 * An order goes to the nearest free taxi that can be there in five minutes, or else is lost.
 * Between orders a taxi follows the POLICY: "wait" where it is, drive to the "centre", or take the
 * "advice", which comes every five minutes. Forecasts start from nothing, for 64 zones of 1 km, and
 * learn only from orders that were served. Each policy meets the same orders.
 *
 * Prints the orders, those served, and the kilometres driven empty, over the last seven days.
 */
#include "server/apps/demand/advice.h"
#include "server/apps/demand/zone_forecast.h"
#include "tools/sim/model/orders.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MONDAY_US (INT64_C(1748822400) * SECOND_US)
#define METRES_A_MINUTE 500.0
#define ZONE_M 1000.0

enum {
    ACROSS = 8,
    ZONES = ACROSS * ACROSS,
    RUSH_ORDERS_A_MINUTE = 4,
    PICKUP_MINUTES = 5,
    MAX_TAXIS = 1000
};

typedef struct {
    place at, heading_for;
    int64_t busy_until_us;
} taxi;

static taxi taxis[MAX_TAXIS];
static size_t taxi_count;
static zone_forecast *forecasts[ZONES];
static float counts[ZONES + 1]
                   [DEMAND_WINDOW + 1]; /* the fleet's last; the running half hour last */
static struct {
    long orders, served;
    double empty_m;
} score;

static place place_of(junction at)
{
    return (place){at.x * CITY_BLOCK_M, at.y * CITY_BLOCK_M};
}

static double streets_m(place from, place to)
{
    return fabs(to.east_m - from.east_m) + fabs(to.north_m - from.north_m);
}

static int zone_of(place at)
{
    int column = (int)floor(at.east_m / ZONE_M) + ACROSS / 2,
        row = (int)floor(at.north_m / ZONE_M) + ACROSS / 2;
    return MIN(row, ACROSS - 1) * ACROSS + MIN(column, ACROSS - 1);
}

static place centre_of(int zone)
{
    int column = zone % ACROSS, row = zone / ACROSS;
    return (place){(column + 0.5 - ACROSS / 2.0) * ZONE_M, (row + 0.5 - ACROSS / 2.0) * ZONE_M};
}

static globe_point on_globe(place at)
{
    return globe_point_at(city_latitude(at), city_longitude(at));
}

static void offer(ride order, int64_t now_us)
{
    place from = place_of(order.from), to = place_of(order.to);
    taxi *nearest = NULL;
    double nearest_m = PICKUP_MINUTES * METRES_A_MINUTE;
    for (taxi *next = taxis; next < taxis + taxi_count; next++) {
        if (next->busy_until_us <= now_us && streets_m(next->at, from) < nearest_m) {
            nearest = next;
            nearest_m = streets_m(next->at, from);
        }
    }
    score.orders++;
    if (!nearest)
        return;
    score.served++;
    score.empty_m += nearest_m;
    counts[zone_of(from)][DEMAND_WINDOW]++;
    counts[ZONES][DEMAND_WINDOW]++;
    double minutes = (nearest_m + streets_m(from, to)) / METRES_A_MINUTE + 2;
    *nearest = (taxi){to, to, now_us + (int64_t)(minutes * MINUTE_US)};
}

static void learn(int64_t now_us)
{
    for (int row = 0; row <= ZONES; row++) {
        memmove(counts[row], counts[row] + 1, DEMAND_WINDOW * sizeof **counts);
        counts[row][DEMAND_WINDOW] = 0;
    }
    demand_window window = {now_us / DEMAND_SLOT_US};
    demand_window_mark_known(&window, counts[ZONES]);
    for (int zone = 0; zone < ZONES; zone++)
        zone_forecast_update(forecasts[zone], &window, counts[zone]);
}

static void advise(int64_t now_us)
{
    static market_vehicle free_taxis[MAX_TAXIS];
    market_zone zones[ZONES];
    market now = {zones, ZONES, free_taxis};
    for (int zone = 0; zone < ZONES; zone++)
        zones[zone] = (market_zone){on_globe(centre_of(zone)),
                                    zone_forecast_expected(forecasts[zone], now_us)};
    for (uint32_t i = 0; i < taxi_count; i++) {
        taxis[i].heading_for = taxis[i].at;
        if (taxis[i].busy_until_us <= now_us)
            free_taxis[now.vehicle_count++] =
                (market_vehicle){i, zone_of(taxis[i].at), on_globe(taxis[i].at)};
    }
    move_list moves = {0};
    advice_plan(&now, &ADVICE_DEFAULTS, &moves);
    for (size_t i = 0; i < moves.count; i++)
        taxis[moves.items[i].vehicle].heading_for = centre_of(moves.items[i].to);
    free(moves.items);
}

static void drive_a_minute(taxi *self, place to)
{
    double way_m = streets_m(self->at, to), share = METRES_A_MINUTE / MAX(way_m, METRES_A_MINUTE);
    self->at.east_m += share * (to.east_m - self->at.east_m);
    self->at.north_m += share * (to.north_m - self->at.north_m);
    score.empty_m += share * way_m;
}

static void live_a_minute(const char *policy, prng *random, int64_t now_us)
{
    bool takes_advice = strcmp(policy, "advice") == 0, seeks_centre = strcmp(policy, "centre") == 0;
    if (takes_advice && now_us % DEMAND_SLOT_US == 0)
        learn(now_us);
    if (takes_advice && now_us % (5 * MINUTE_US) == 0)
        advise(now_us);
    double rate = RUSH_ORDERS_A_MINUTE * orders_busyness(now_us);
    while ((rate += log(1 - prng_unit(random))) > 0)
        offer(orders_draw(random, now_us), now_us);
    for (taxi *next = taxis; next < taxis + taxi_count; next++)
        if (next->busy_until_us <= now_us)
            drive_a_minute(next, seeks_centre ? (place){0} : next->heading_for);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return EXIT_USAGE;
    taxi_count = MIN(strtoul(argv[2], NULL, 10), MAX_TAXIS);
    int64_t end_us = MONDAY_US + strtol(argv[3], NULL, 10) * DAY_US;
    prng random = {strtoull(argv[4], NULL, 10)};
    for (size_t i = 0; i < taxi_count; i++)
        taxis[i].at = taxis[i].heading_for = centre_of((int)(i * 37 % ZONES));
    for (int zone = 0; zone < ZONES; zone++)
        forecasts[zone] = zone_forecast_new();
    for (int64_t now_us = MONDAY_US; now_us < end_us; now_us += MINUTE_US) {
        if (now_us == end_us - 7 * DAY_US)
            memset(&score, 0, sizeof score);
        live_a_minute(argv[1], &random, now_us);
    }
    printf("%ld %ld %.0f\n", score.orders, score.served, score.empty_m / 1000);
    for (int zone = 0; zone < ZONES; zone++)
        zone_forecast_free(forecasts[zone]);
    return EXIT_DONE;
}
