#include "tools/sim/fleet/injector.h"

#define HOLD_US (30 * SECOND_US) /* between two batches of what was held back */

typedef struct {
    uint64_t epoch;
    sample_list held;
    outbox records;
} side_lane;

enum { LATE, COPIES, SIDE_LANES };

struct injector {
    const drive_plan *plan;
    uint32_t vehicle;
    outbox *live, *events;
    fault_dice dice;
    int reported_versions;
    int64_t live_us[SIM_SIGNAL_COUNT]; /* each signal's newest sample that went live */
    int64_t newest_us, written_us;
    side_lane lanes[SIDE_LANES];
    uint64_t awaited; /* the live record whose mark lets the written ones go; 0 if none wait */
    uint64_t late_count;
};

injector *injector_new(const drive_plan *plan, uint32_t vehicle, uint64_t epoch, outbox *live,
                       outbox *events)
{
    injector *self = memory_new(1, sizeof *self);
    *self = (injector){plan, vehicle, live, events, .written_us = plan->start_us};
    self->dice.random.state = prng_next(&(prng){~plan->seed}) ^ prng_next(&(prng){vehicle});
    self->lanes[LATE] = (side_lane){epoch, .records.lane = WIRE__LANE__BACKLOG};
    self->lanes[COPIES] = (side_lane){epoch ^ 2, .records.lane = WIRE__LANE__BACKLOG};
    return self;
}

void injector_free(injector *self)
{
    for (size_t i = 0; self && i < SIDE_LANES; i++) {
        free(self->lanes[i].held.items);
        outbox_free(&self->lanes[i].records);
    }
    free(self);
}

static void report_version(injector *self, int64_t time_us, bool is_updated)
{
    Wire__Health health = WIRE__HEALTH__INIT;
    health.version = (char *)(is_updated ? self->plan->faults->next_version : FIRST_VERSION);
    Wire__Record record = WIRE__RECORD__INIT;
    record.body_case = WIRE__RECORD__BODY_HEALTH;
    record.health = &health;
    record.time_us = time_us;
    outbox_add(self->events, record);
    self->reported_versions = 1 + is_updated;
}

static fault_kind choose_fault(injector *self, const sample *next)
{
    const drive_plan *plan = self->plan;
    int64_t into_us = next->time_us - time_floor(plan->start_us, GATEWAY_TICK_US);
    bool is_updated = plan->faults->next_version && into_us >= plan->faults->update_us;
    if (self->reported_versions <= is_updated)
        report_version(self, next->time_us, is_updated);
    if (into_us < 2 * GATEWAY_SAMPLE_PERIOD_US ||
        into_us + GATEWAY_SAMPLE_PERIOD_US >= plan->duration_us)
        return FAULT_NONE;
    return fault_draw(&self->dice, plan->faults, is_updated, (sim_signal)next->signal);
}

static void spoil(sample *next, fault_kind fault)
{
    if (fault == FAULT_INVALID) {
        next->quality = QUALITY_INVALID;
        next->raw = 0;
    } else if (fault == FAULT_OUTLIER) {
        next->quality = QUALITY_OUTLIER;
        next->raw = (uint64_t)sim_signal_highest_raw(&SIM_SIGNALS[next->signal]);
    }
}

size_t injector_strike(injector *self, sample *samples, size_t count)
{
    const drive_plan *plan = self->plan;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        sample next = samples[i];
        fault_kind fault = choose_fault(self, &next);
        spoil(&next, fault);
        if (fault != FAULT_NONE && plan->faults->witness)
            plan->faults->witness(plan->faults->context, self->vehicle, &next, fault);
        if (fault != FAULT_MISSING && fault != FAULT_INVALID && plan->witness)
            plan->witness(plan->context, self->vehicle, &next, 1);
        if (fault == FAULT_LATE || fault == FAULT_DUPLICATE)
            array_push(&self->lanes[fault == FAULT_LATE ? LATE : COPIES].held, next);
        self->late_count += fault == FAULT_LATE;
        self->newest_us = next.time_us;
        if (fault != FAULT_LATE && fault != FAULT_MISSING) {
            self->live_us[next.signal] = next.time_us;
            samples[kept++] = next;
        }
    }
    return kept;
}

/* Those that a live sample has overtaken, or all. */
static void write_held(injector *self, side_lane *lane, bool all)
{
    sample_list due = {0};
    size_t kept = 0;
    for (size_t i = 0; i < lane->held.count; i++) {
        const sample *next = &lane->held.items[i];
        if (all || next->time_us < self->live_us[next->signal])
            array_push(&due, *next);
        else
            lane->held.items[kept++] = *next;
    }
    lane->held.count = kept;
    if (due.count == 0)
        return;
    chain_writer *writer = chain_writer_new(
        &(chain_settings){WIRE__LANE__BACKLOG, self->plan->catalog, (uint32_t)GATEWAY_TICK_US});
    uint64_t number = outbox_last(&lane->records) + 1;
    chain_write_samples(writer, due.items, due.count, &number, outbox_sink(&lane->records));
    chain_writer_free(writer);
    free(due.items);
    self->awaited = outbox_last(self->live);
}

void injector_offer(injector *self, exchange *talk, bool has_ended)
{
    exchange_offer(talk, (stream_id){self->lanes[LATE].epoch, self->events->lane},
                   self->events->mark, outbox_last(self->events));
    if (has_ended || (!self->awaited && self->newest_us - self->written_us >= HOLD_US)) {
        self->written_us = self->newest_us;
        for (size_t i = 0; i < SIDE_LANES; i++)
            write_held(self, &self->lanes[i], has_ended);
    }
    /* Live samples whose catalog is still on its way have not been read. */
    if (!self->awaited || self->live->mark < self->awaited ||
        self->events->mark < outbox_last(self->events))
        return;
    self->awaited = 0;
    for (const side_lane *lane = self->lanes; lane < self->lanes + SIDE_LANES; lane++)
        exchange_offer(talk, (stream_id){lane->epoch, lane->records.lane}, lane->records.mark,
                       outbox_last(&lane->records));
}

bool injector_is_empty(const injector *self)
{
    return !self->awaited && self->lanes[LATE].held.count + self->lanes[COPIES].held.count == 0;
}

outbox *injector_outbox(injector *self, uint64_t epoch)
{
    return &self->lanes[epoch == self->lanes[LATE].epoch ? LATE : COPIES].records;
}

gateway_counts injector_count(const injector *self)
{
    const outbox *late = &self->lanes[LATE].records;
    return (gateway_counts){self->late_count, late->durable_items,
                            outbox_last(late) + outbox_last(&self->lanes[COPIES].records)};
}
