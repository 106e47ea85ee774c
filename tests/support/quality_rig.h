/* Reads a stream rig's data quality counts. Each call first saves every vehicle. */
#pragma once

#include "server/stream/quality/summary.h"
#include "tests/support/stream_rig.h"

/* A line for each row: "MINUTE SIGNAL VERSION: expected received", then each other count that is
 * not 0 with its initial: missing, invalid, outlier, filled, and with `has_arrivals` duplicate and
 * late. Minutes count from RIG_START_US's. The text is valid until the rig's next. */
const char *rig_summary(stream_rig *self, summary_query query, bool has_arrivals);

/* All windows, by signal and version, without what depends on the order of arrival. Asserts that
 * the roll-ups by minute, hour and day agree with them. */
const char *rig_quality(stream_rig *self);
