/* What a simulated ECU answers to a diagnostic request. The transport is the caller's. */
#pragma once

#include "common/base/buffer.h"

#define ECU_VIN "1CVTEST0123456789"

enum { ECU_UDS_IDENTIFIER = 0x0101, ECU_UDS_SIZE = 20, ECU_LIST_SIZE = 32 };

/* Lists end at their first zero. */
typedef struct {
    uint8_t pids[ECU_LIST_SIZE];
    uint16_t stored_codes[ECU_LIST_SIZE], pending_codes[ECU_LIST_SIZE];
    bool has_vin;
    bool has_uds;        /* byte N of its one identifier's data is N */
    bool first_pid_only; /* it ignores the others of a request */
    uint16_t rpm;
    uint8_t speed_kmh; /* every byte of any other PID is that PID's number */
} ecu;

/* Replaces what `answer` holds. False where the ECU stays silent. */
bool ecu_answer(const ecu *self, bytes request, buffer *answer);
