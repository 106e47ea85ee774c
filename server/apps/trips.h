/* Trips and the stops between them, and the totals of distance, fuel and hours. */
#pragma once

#include "server/apps/app.h"

extern const application TRIPS_APP;
