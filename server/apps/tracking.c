#include "server/apps/tracking.h"

static void watch(void *shared, uint32_t vehicle, const vehicle_view *view)
{
    const view_taker *taker = shared;
    taker->take(taker->context, vehicle, view);
}

const application TRACKING_APP = {.name = "tracking", .version = 1, .watch = watch};
