/* What a run counts: the faults that really struck, and the work that the checks then judged. */
#pragma once

#include <stdint.h>

/* A datagram's fault counts for the side that sent it. */
typedef enum { VEHICLE, SERVER, SIDE_COUNT } side;

enum { AT_VEHICLE = 1 << VEHICLE, AT_SERVER = 1 << SERVER, AT_BOTH = AT_VEHICLE | AT_SERVER };

/* clang-format off */
#define FAULTS(ROW) \
    ROW(LOSS, AT_BOTH, "datagram lost") \
    ROW(DELAY, AT_BOTH, "datagram delayed and overtaken") \
    ROW(DUPLICATE, AT_BOTH, "datagram duplicated") \
    ROW(PARTITION, AT_BOTH, "datagram lost to a partition") \
    ROW(NAT_CHANGE, AT_VEHICLE, "new address within a connection") \
    ROW(CLOCK_STEP, AT_BOTH, "clock stepped") \
    ROW(FULL_DISK, AT_BOTH, "write refused by a full disk") \
    ROW(FAILED_WRITE, AT_BOTH, "write failed") \
    ROW(FAILED_SYNC, AT_BOTH, "sync failed") \
    ROW(FAILED_READ, AT_BOTH, "read failed") \
    ROW(POWER_CUT, AT_BOTH, "power cut") \
    ROW(DROPPED_WRITE, AT_BOTH, "unsynced write dropped") \
    ROW(TORN_WRITE, AT_BOTH, "unsynced write torn") \
    ROW(KILL, AT_BOTH, "process killed") \
    ROW(END_IN_RECOVERY, AT_BOTH, "cut or killed during recovery") \
    ROW(RESTART, AT_BOTH, "orderly restart") \
    ROW(REFLASH, AT_VEHICLE, "card re-flashed") \
    ROW(OLD_IMAGE, AT_VEHICLE, "card put back to an old image") \
    ROW(CONFIG_CHANGE, AT_VEHICLE, "remote config applied") \
    ROW(STALL, AT_SERVER, "pipelines stalled behind the journal")

#define FIGURES(ROW) \
    ROW(vehicle_s, "vehicle-seconds") \
    ROW(driving_s, "of those, with the bus awake") \
    ROW(produced, "samples produced") \
    ROW(stored, "samples stored") \
    ROW(shed, "samples shed and counted") \
    ROW(cut_off, "samples lost unsynced to a cut or kill") \
    ROW(wiped, "samples lost with a card") \
    ROW(unreadable, "samples kept behind a lost record") \
    ROW(gaps, "gap reports checked") \
    ROW(marked, "records marked durable") \
    ROW(repeated, "repeated records dropped") \
    ROW(archived, "samples compacted") \
    ROW(reruns, "late stretches run again") \
    ROW(results, "results compared") \
    ROW(totals, "totals compared") \
    ROW(events, "events compared")
/* clang-format on */

#define FAULT_NAME(name, sides, meaning) name,
#define FIGURE_FIELD(name, meaning) uint64_t name;

typedef enum { FAULTS(FAULT_NAME) FAULT_COUNT } fault;

typedef struct {
    uint64_t struck[FAULT_COUNT][SIDE_COUNT];
    FIGURES(FIGURE_FIELD)
    uint64_t digest; /* of every datagram, disk operation and result, with its time */
    char failure[2048];
} outcome;
