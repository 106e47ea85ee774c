/* The ECUs that answer OBD-II requests, and the mode 01 PIDs that each supports. */
#pragma once

#include "common/base/buffer.h"

enum { MAX_ECUS = 16, PID_RANGE = 0x20 };

typedef uint32_t ecu_set; /* a bit for each ECU's place in the table */

/* Starts zeroed. */
typedef struct {
    uint32_t ids[MAX_ECUS];
    size_t count;
    ecu_set supporters[256]; /* by PID */
} ecu_table;

/* The ECU that answers from `id`, added if it is new. Empty where the table is full. */
ecu_set ecu_table_find(ecu_table *self, uint32_t id);
ecu_set ecu_table_all(const ecu_table *self);

typedef struct {
    size_t pid_count;
    bool running; /* engine or vehicle speed is above zero */
} pid_reply;

/* Reads the PIDs and their data that follow a mode 01 reply's service byte. */
pid_reply ecu_table_read(ecu_table *self, ecu_set ecu, bytes pids);

enum { ENGINE_SPEED_PID = 0x0C, VEHICLE_SPEED_PID = 0x0D };
