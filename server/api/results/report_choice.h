/* Which vehicles' totals a request asks for. A false or NULL has been answered. */
#pragma once

#include "server/api/request.h"
#include "server/report/report.h"

/* By the parameters vehicle and group, among those that the token reaches. */
bool report_choose_vehicles(request *call, report_vehicles *vehicles);
/* A connection in which they are up to date. */
history *report_history(request *call, const report_vehicles *vehicles);
