/* Keeps the fleet table current. What a vehicle is doing is the fused view's verdict. */
#include "server/apps/tracking.h"

#include "server/tracking/fleet_table.h"

static void watch(void *shared, uint32_t vehicle, const vehicle_view *view)
{
    fleet_table_put(shared, vehicle, view);
}

const application TRACKING_APP = {.name = "tracking", .version = 1, .watch = watch};
