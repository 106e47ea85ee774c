/* Runs the server's forecaster over a file of times and counts, and prints time,actual,predicted.
 * Each row is predicted from the rows that are at least the horizon older. */
#pragma once

#include "tools/caravan/import/table.h"

bool backtest_run(const table *file, int64_t horizon_us, bool iso_times, error *err);
