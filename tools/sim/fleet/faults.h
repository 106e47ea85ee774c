/* The faults that a simulated fleet's data has, each at a set rate, and the software that it runs.
 * Does no I/O, but for telling the witness.
 */
#pragma once

#include "common/base/random.h"
#include "tools/sim/model/signals.h"

typedef enum {
    FAULT_INVALID,
    FAULT_OUTLIER,
    FAULT_DUPLICATE,
    FAULT_LATE,
    FAULT_MISSING,
    FAULT_NONE,
    FAULT_OUT_OF_ORDER = FAULT_NONE, /* it strikes packets; the others, samples */
} fault_kind;

/* Ends with NULL. */
extern const char *const FAULT_NAMES[];

#define FIRST_VERSION "1.0"

/* Starts zeroed. */
typedef struct {
    double rates[2][SIM_SIGNAL_COUNT][FAULT_NONE]; /* before the update, and after it */
    double out_of_order_rate;
    const char *next_version; /* NULL for no update */
    int64_t update_us;        /* into the drive */
    /* Sees each sample that a fault strikes. May be NULL. */
    void (*witness)(void *context, uint32_t vehicle, const sample *struck, fault_kind fault);
    void *context;
} fault_plan;

/* "VERSION@DURATION". Borrows nothing; free `next_version`. */
bool fault_plan_read_update(fault_plan *self, const char *text, error *err);
/* "KIND[:SIGNAL]=PERCENT%[@VERSION]", over what was read before, and after the update was. */
bool fault_plan_read_fault(fault_plan *self, const char *text, error *err);

/* One vehicle's. Starts with `random` alone. */
typedef struct {
    prng random;
    uint32_t after_invalid, owes_missing; /* a bit for each signal */
} fault_dice;

/* At most one fault strikes a sample, and none is missing straight after an invalid one, since that
 * says that it is still invalid. */
fault_kind fault_draw(fault_dice *self, const fault_plan *plan, bool is_updated, sim_signal signal);
