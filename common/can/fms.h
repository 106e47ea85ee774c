/* The J1939 parameters that trucks and buses publish: the FMS set, and a few of their neighbours.
 */
#pragma once

#include "common/signal/signal.h"

enum {
    PGN_ACTIVE_CODES = 0xFECA, /* DM1 */
    PGN_POSITION = 0xFEF3,
    PGN_VEHICLE_IDENTIFICATION = 0xFEEC,
};

/* Little-endian and unsigned. */
typedef struct {
    uint32_t pgn;
    uint8_t first_bit, bits;
    const char *name; /* a well-known name, or one that comes out as "FMS.name" */
    const char *unit;
    double factor, offset;
    signal_kind kind;
    /* Where not 0, this row stands in for the other of its name until that gives a value. One of
     * its steps is this many of the other's. */
    uint16_t stand_in_steps;
} fms_parameter;

/* Sorted by group. */
extern const fms_parameter FMS_PARAMETERS[];
extern const size_t FMS_PARAMETER_COUNT;
