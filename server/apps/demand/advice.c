#include "server/apps/demand/advice.h"

#include <math.h>

#define HORIZON_HOURS 0.5

typedef struct {
    int present;
    double next_chance; /* of one more vehicle */
} zone_queue;

typedef struct {
    const market_vehicle *vehicle;
    double rank;
    int place_in_line;
} turn;

/* That a Poisson count of that mean is at least `needed`. */
static double chance_of(double mean, int needed)
{
    if (!(mean > 0))
        return 0;
    if (mean > 100)
        return erfc((needed - 0.5 - mean) / sqrt(2 * mean)) / 2;
    double term = exp(-mean), rest = 1;
    for (int count = 0; count < needed && rest > 1e-9; count++) {
        rest -= term;
        term *= mean / (count + 1);
    }
    return MAX(rest, 0);
}

static zone_queue queue_of(const market_zone *zone, int present)
{
    return (zone_queue){present, chance_of(zone->expected, present + 1)};
}

static int compare_turns(const void *a, const void *b)
{
    const turn *left = a, *right = b;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    if (left->place_in_line != right->place_in_line)
        return right->place_in_line - left->place_in_line;
    return (left->vehicle > right->vehicle) - (left->vehicle < right->vehicle);
}

/* In a zone, those furthest from its centre are last in line. */
static turn *order_turns(const market *now, zone_queue *queues)
{
    turn *turns = memory_new(now->vehicle_count + 1, sizeof *turns);
    for (size_t i = 0; i < now->vehicle_count; i++) {
        const market_vehicle *next = &now->vehicles[i];
        turns[i] = (turn){next, next->zone == NO_ZONE
                                    ? 0
                                    : globe_distance_m(&next->at, &now->zones[next->zone].centre)};
    }
    qsort(turns, now->vehicle_count, sizeof *turns, compare_turns);
    for (size_t i = 0; i < now->zone_count; i++)
        queues[i] = queue_of(&now->zones[i], 0);
    for (turn *next = turns; next < turns + now->vehicle_count; next++) {
        int zone = next->vehicle->zone;
        if (zone == NO_ZONE)
            continue;
        next->rank = queues[zone].next_chance;
        next->place_in_line = queues[zone].present;
        queues[zone] = queue_of(&now->zones[zone], queues[zone].present + 1);
    }
    qsort(turns, now->vehicle_count, sizeof *turns, compare_turns);
    return turns;
}

/* `to` is NO_ZONE where it had better stay. */
static advised_move best_move(const market *now, const advice_settings *settings,
                              const zone_queue *queues, const market_vehicle *vehicle)
{
    int here = vehicle->zone;
    advised_move best = {vehicle->id, here, NO_ZONE};
    if (here != NO_ZONE)
        best.chance_here = chance_of(now->zones[here].expected, queues[here].present);
    best.chance_there = best.chance_here + settings->least_gain;
    for (int zone = 0; zone < (int)now->zone_count; zone++) {
        if (zone == here || queues[zone].next_chance <= best.chance_there)
            continue;
        double distance_m = globe_distance_m(&vehicle->at, &now->zones[zone].centre);
        double driving = distance_m / 1000 / settings->speed_kmh / HORIZON_HOURS;
        double chance = queues[zone].next_chance * (1 - driving);
        if (distance_m <= settings->range_km * 1000 && chance > best.chance_there)
            best = (advised_move){vehicle->id, here, zone, distance_m, best.chance_here, chance};
    }
    return best;
}

static int compare_gains(const void *a, const void *b)
{
    const advised_move *left = a, *right = b;
    double more =
        left->chance_there - left->chance_here - (right->chance_there - right->chance_here);
    return more != 0 ? (more > 0 ? -1 : 1)
                     : (left->vehicle > right->vehicle) - (left->vehicle < right->vehicle);
}

void advice_plan(const market *now, const advice_settings *settings, move_list *moves)
{
    zone_queue *queues = memory_new(now->zone_count + 1, sizeof *queues);
    turn *turns = order_turns(now, queues);
    moves->count = 0;
    for (size_t i = 0; i < now->vehicle_count; i++) {
        advised_move move = best_move(now, settings, queues, turns[i].vehicle);
        if (move.to == NO_ZONE)
            continue;
        array_push(moves, move);
        queues[move.to] = queue_of(&now->zones[move.to], queues[move.to].present + 1);
        if (move.from != NO_ZONE)
            queues[move.from] = queue_of(&now->zones[move.from], queues[move.from].present - 1);
    }
    if (moves->count > 1)
        qsort(moves->items, moves->count, sizeof *moves->items, compare_gains);
    free(turns);
    free(queues);
}
