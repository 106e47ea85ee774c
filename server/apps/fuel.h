/* Refuels, thefts and leaks, and the fuel used by the gauge. See docs/fuel.md. */
#pragma once

#include "server/apps/app.h"

extern const application FUEL_APP;
