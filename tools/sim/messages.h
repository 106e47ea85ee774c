/* The layout of the simulated bus, from which both its frames and its DBC are made. */
#pragma once

#include "tools/sim/bus.h"

/* What a field holds, where that is no sim_signal. */
enum { FIELD_COUNTER = SIM_SIGNAL_COUNT, FIELD_CHECKSUM, FIELD_PAGE };

typedef struct {
    const char *name;
    int content;
    int start_bit; /* as a DBC counts it */
    int page;      /* from 1; 0 is on every page */
} sim_field;

typedef struct {
    const char *name, *node;
    uint32_t id; /* over 0x7FF is extended */
    uint8_t length;
    int period_ms;
    bool big_endian, always_on;
    int page_count;
    sim_field fields[SIM_MESSAGE_MAX_FIELDS + 1]; /* ends with an empty row; a checksum is last */
} sim_message;

/* By priority on the bus. */
extern const sim_message SIM_MESSAGES[SIM_MESSAGE_COUNT];

const signal_def *sim_field_signal(const sim_field *field);

static inline bool sim_message_is_extended(const sim_message *message)
{
    return message->id > 0x7FF;
}
