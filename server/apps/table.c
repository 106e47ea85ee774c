/* The applications, in the order in which they run. */
#include "server/apps/app.h"
#include "server/apps/demand/orders.h"
#include "server/apps/driving.h"
#include "server/apps/fences/fences.h"
#include "server/apps/fuel.h"
#include "server/apps/learning.h"
#include "server/apps/profit.h"
#include "server/apps/tracking.h"
#include "server/apps/trips.h"

/* clang-format off */
const application *const APPLICATIONS[] = {
    &TRIPS_APP,
    &PROFIT_APP,
    &TRACKING_APP,
    &FUEL_APP,
    &DRIVING_APP,
    &LEARNING_APP,
    &FENCES_APP,
    &ORDERS_APP,
    NULL,
};
/* clang-format on */
