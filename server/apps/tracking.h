/* The tracking application. Share a fleet_table with it. */
#pragma once

#include "server/apps/app.h"

extern const application TRACKING_APP;
