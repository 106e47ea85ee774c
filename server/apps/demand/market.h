/* Demand and free vehicles at one moment: what advice and prices are worked out from. */
#pragma once

#include "common/geo/globe.h"

#include <stddef.h>
#include <stdint.h>

enum { NO_ZONE = -1 };

typedef struct {
    globe_point centre;
    double expected; /* orders in the next 30 minutes; NAN if unknown */
    int free_count;
} market_zone;

typedef struct {
    uint32_t id;
    int zone; /* or NO_ZONE */
    globe_point at;
} market_vehicle;

typedef struct {
    const market_zone *zones;
    size_t zone_count;
    const market_vehicle *vehicles; /* the free ones */
    size_t vehicle_count;
} market;
