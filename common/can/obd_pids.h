/* OBD-II on CAN (ISO 15765-4, SAE J1979): its addresses, and the parameters of mode 01. */
#pragma once

#include "common/can/frame.h"
#include "common/signal/signal.h"

enum {
    OBD_BROADCAST_ID = 0x7DF,
    OBD_EXTENDED_BROADCAST_ID = 0x18DB33F1,

    OBD_CURRENT_DATA = 0x01,
    OBD_STORED_CODES = 0x03,
    OBD_PENDING_CODES = 0x07,
    OBD_VEHICLE_INFORMATION = 0x09,
    OBD_VIN_PID = 0x02,
    UDS_READ_BY_IDENTIFIER = 0x22,
    DIAGNOSTIC_REPLY = 0x40, /* added to the service that it answers */
    DIAGNOSTIC_REFUSAL = 0x7F,
};

/* Whether it is a data frame from 7E8 to 7EF, or from 18DAF1xx. */
bool obd_is_reply(const bus_frame *frame);
/* Whether its identifier is one that a tester sends requests with. */
bool obd_is_request(const bus_frame *frame);
/* Where that ECU takes requests and flow control: 7E8 gives 7E0, and 18DAF110 gives 18DA10F1. */
uint32_t obd_request_id(const bus_frame *reply);

/* The bytes of data that follow `pid` in a reply; 0 where that is not known. */
size_t obd_pid_length(uint8_t pid);

/* One value in a PID's data, big-endian. A PID may hold several. */
typedef struct {
    uint8_t pid;
    uint8_t first_bit; /* 0 is the highest bit of the first byte */
    uint8_t bits;
    const char *name; /* a well-known name, or one that comes out as "OBD.name" */
    const char *unit;
    double factor, offset;
    signal_kind kind;
    bool is_signed;
    uint8_t support_mask; /* where not 0, the value is there only if the first byte has this bit */
} obd_parameter;

/* Sorted by PID. */
extern const obd_parameter OBD_PARAMETERS[];
extern const size_t OBD_PARAMETER_COUNT;
