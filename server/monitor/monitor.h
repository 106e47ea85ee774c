/* The server watching itself, on a thread that takes no lock of the stages that it watches. It logs
 * each alert, and keeps what it has learned in FOLDER/monitor.bin. Every call is safe from any
 * thread.
 */
#pragma once

#include "server/monitor/assessor.h"
#include "server/services.h"

typedef struct monitor monitor;

/* Borrows `parts`, whose ingest, stream and sinks must be running. Stop it before them.
 * Borrows `node` too, the name in a cluster or else "". */
monitor *monitor_start(const char *folder, const char *node, const services *parts, error *err);
/* Takes NULL. */
void monitor_stop(monitor *self);

/* A copy, at most a second old. Free it. */
assessment *monitor_assessment(monitor *self);
