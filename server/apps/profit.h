/* What each paid ride and each shift earned: fares against the cost of all the way driven. */
#pragma once

#include "server/apps/app.h"

extern const application PROFIT_APP;
