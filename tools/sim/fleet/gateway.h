/* A simulated vehicle with its agent: the model's readings go through the real encoder, into an
 * outbox, and out through the real exchange. Does no I/O and reads no clock.
 *
 * Its own times count from the start of the drive. The caller runs the connection, and calls
 * exchange_next and the like on gateway_exchange.
 */
#pragma once

#include "agent/uplink/exchange.h"
#include "common/base/clock.h"
#include "common/base/hot_set.h"
#include "common/record/catalog.h"
#include "tools/sim/fleet/faults.h"
#include "tools/sim/model/incidents.h"

#define GATEWAY_TICK_US (10 * MILLISECOND_US)
#define GATEWAY_SAMPLE_PERIOD_US SECOND_US
#define GATEWAY_FLUSH_US (2 * SECOND_US) /* by default */

/* A vehicle waits while it has this many records that no mark covers, and catches up later. */
enum { GATEWAY_MAX_PENDING = 128, GATEWAY_MAX_FLUSH_S = 10 };

/* What a fleet shares. */
typedef struct {
    uint64_t seed;
    int64_t start_us;    /* UTC */
    int64_t duration_us; /* may be cut short on the way */
    const catalog *catalog;
    /* Sees every sample as it is taken. May be NULL. */
    void (*witness)(void *context, uint32_t vehicle, const sample *samples, size_t count);
    void *context;
    const char *taxi_fleet;         /* the vehicles work as taxis of this name; may be NULL */
    const incident_plan *incidents; /* may be NULL */
    const fault_plan *faults;       /* may be NULL */
    int64_t flush_us;               /* whole seconds; 0 for the default */
} drive_plan;

static inline int64_t drive_flush_us(const drive_plan *plan)
{
    return plan->flush_us ? plan->flush_us : GATEWAY_FLUSH_US;
}

/* Of SIM_SIGNALS. */
catalog *gateway_catalog_new(error *err);

typedef struct gateway gateway;

/* Borrows `plan`. */
gateway *gateway_new(const drive_plan *plan, uint32_t vehicle, uint64_t epoch);
/* One that sends the records of `original` as its own, each at its next flush, and so costs no
 * model and no encoder. Borrows `original`, which only its twins may drive, and whose plan has no
 * witness, taxis or faults. Make all twins before driving any. */
gateway *gateway_new_twin(gateway *original, uint32_t vehicle, uint64_t epoch);
/* Before it is driven: it takes no readings in the whole flush periods of `delay_us`. */
void gateway_set_off_later(gateway *self, int64_t delay_us);
void gateway_free(gateway *self);

exchange *gateway_exchange(const gateway *self);
void gateway_note_hot(const gateway *self, hot_set *hot);

/* Writes each flush that is due by `elapsed_us`, and ends the drive after its last one. */
void gateway_drive(gateway *self, int64_t elapsed_us);
/* When the next flush is due. INT64_MAX where the drive has ended, or the vehicle waits. */
int64_t gateway_due_us(const gateway *self);
/* The drive has ended, and all of it is durable. */
bool gateway_is_done(const gateway *self);

/* `now_us` is the exchange's clock. Gives whether a mark moved on. */
bool gateway_receive(gateway *self, int64_t now_us, uint8_t token, const Wire__Reply *reply);

typedef struct {
    uint64_t samples, durable_samples, records;
} gateway_counts;

gateway_counts gateway_count(const gateway *self);
