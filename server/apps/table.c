/* The applications, in the order in which they run. */
#include "server/apps/app.h"

const application *const APPLICATIONS[] = {
    NULL,
};
