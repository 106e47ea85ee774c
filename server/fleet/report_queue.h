/* Vehicles' reports on their way to the register. It holds at most one for each vehicle, so the
 * fleet's size bounds it. Safe from any thread.
 */
#pragma once

#include "common/base/memory.h"
#include "server/store/registry/orders.h"

typedef struct report_queue report_queue;
typedef ARRAY(vehicle_report) report_list;

report_queue *report_queue_new(void);
void report_queue_free(report_queue *self);

/* Merges it with the vehicle's report that is waiting, where the later of each part stands. */
void report_queue_add(report_queue *self, const vehicle_report *report);
/* Replaces what `reports` holds with all that is waiting. */
void report_queue_take(report_queue *self, report_list *reports);

/* Until a report is waiting. False once the queue is closed. */
bool report_queue_wait(report_queue *self);
void report_queue_close(report_queue *self);
