/* The applications, in the order in which they run. */
#include "server/apps/app.h"

/* clang-format off */
#define APPS(ROW) \
    ROW(TRIPS_APP) \
    ROW(PROFIT_APP) \
    ROW(TRACKING_APP) \
    ROW(FUEL_APP) \
    ROW(DRIVING_APP) \
    ROW(LEARNING_APP) \
    ROW(FENCES_APP) \
    ROW(ORDERS_APP) \
    /* end */
/* clang-format on */

#define DECLARE_APP(name) extern const application name;
APPS(DECLARE_APP)

#define APP_ROW(name) &(name),
const application *const APPLICATIONS[] = {APPS(APP_ROW) NULL};
