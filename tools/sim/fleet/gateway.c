#include "tools/sim/fleet/gateway.h"

#include "common/record/item.h"
#include "common/record/limits.h"
#include "common/record/message.h"
#include "tools/sim/fleet/injector.h"
#include "tools/sim/model/sensors.h"
#include "tools/sim/model/taxi.h"

struct gateway {
    const drive_plan *plan;
    uint64_t epoch, samples;
    int64_t next_flush_us;
    bool has_ended;
    gateway *original; /* NULL unless this is a twin */
    exchange *exchange;
    injector *faults; /* NULL without any */
    outbox live, events;
    uint64_t last_piece; /* of the catalog, in the events lane */

    /* A twin uses none of these. */
    uint32_t index, twin_count;
    int64_t next_reading_us;
    sim_vehicle vehicle;
    sim_sensors sensors;
    sim_taxi taxi;
    chain_writer *writer;
};

catalog *gateway_catalog_new(error *err)
{
    signal_list signals = {0};
    for (size_t i = 0; i < SIM_SIGNAL_COUNT; i++) {
        array_push(&signals, signal_copy(&SIM_SIGNALS[i]));
        signals.items[i].period_us = GATEWAY_SAMPLE_PERIOD_US;
    }
    return catalog_new(&signals, err);
}

static outbox *outbox_of(gateway *self, stream_id stream)
{
    if (stream.lane == WIRE__LANE__BACKLOG)
        return injector_outbox(self->faults, stream.epoch);
    return stream.lane == WIRE__LANE__LIVE ? &self->live : &self->events;
}

static uint64_t load_record(void *context, stream_id stream, uint64_t number, buffer *record)
{
    return outbox_load(outbox_of(context, stream), number, record);
}

static void note_mark(void *context, stream_id stream, uint64_t through)
{
    outbox_mark(outbox_of(context, stream), through);
}

static void announce_catalog(gateway *self)
{
    ProtobufCBinaryData hash = to_binary(hash_view(&self->plan->catalog->hash));
    Wire__Running running = WIRE__RUNNING__INIT;
    running.catalogs = &hash;
    running.n_catalogs = 1;
    exchange_set_running(self->exchange, &running);
}

static void offer(gateway *self, const outbox *lane)
{
    exchange_offer(self->exchange, (stream_id){self->epoch, lane->lane}, lane->mark,
                   outbox_last(lane));
}

static void send_event(void *context, const vehicle_event *event)
{
    gateway *self = context;
    outbox_add_event(&self->events, event);
    offer(self, &self->events);
}

static void work_as_taxi(gateway *self)
{
    int64_t now_us = time_floor(self->plan->start_us, GATEWAY_TICK_US) + self->vehicle.elapsed_us;
    if (self->plan->taxi_fleet)
        sim_taxi_step(&self->taxi, &self->vehicle, now_us, (event_sink){send_event, self});
}

static gateway *new_sender(const drive_plan *plan, uint64_t epoch)
{
    gateway *self = memory_new(1, sizeof *self);
    self->plan = plan;
    self->epoch = epoch;
    self->live.lane = WIRE__LANE__LIVE;
    self->events.lane = WIRE__LANE__EVENTS;
    self->exchange = exchange_new(epoch, (record_store){load_record, note_mark, self});
    announce_catalog(self);
    return self;
}

gateway *gateway_new(const drive_plan *plan, uint32_t vehicle, uint64_t epoch)
{
    gateway *self = new_sender(plan, epoch);
    self->index = vehicle;
    self->vehicle = sim_vehicle_start(plan->seed, vehicle);
    sim_incidents_start(&self->vehicle, plan->incidents, vehicle);
    self->sensors = sim_sensors_start(&self->vehicle);

    /* A fleet's flushes are spread evenly, and each comes just after a reading. */
    int64_t phase_us =
        prng_between(&(prng){~self->vehicle.sensor_seed}, 0, drive_flush_us(plan) - 1);
    self->next_flush_us = phase_us;
    self->next_reading_us = time_floor(phase_us % GATEWAY_SAMPLE_PERIOD_US, GATEWAY_TICK_US);

    self->writer = chain_writer_new(
        &(chain_settings){WIRE__LANE__LIVE, plan->catalog, (uint32_t)GATEWAY_TICK_US});
    if (plan->faults)
        self->faults = injector_new(plan, vehicle, epoch, &self->live, &self->events);
    self->taxi = sim_taxi_start(&self->vehicle, plan->taxi_fleet, vehicle);
    work_as_taxi(self);
    return self;
}

gateway *gateway_new_twin(gateway *original, uint32_t vehicle, uint64_t epoch)
{
    const drive_plan *plan = original->plan;
    gateway *self = new_sender(plan, epoch);
    self->original = original;
    original->twin_count++;
    prng random = {prng_next(&(prng){plan->seed}) ^ prng_next(&(prng){vehicle})};
    self->next_flush_us = prng_between(&random, 0, drive_flush_us(plan) - 1);
    return self;
}

void gateway_set_off_later(gateway *self, int64_t delay_us)
{
    delay_us = time_floor(delay_us, drive_flush_us(self->plan));
    self->next_flush_us += delay_us;
    self->next_reading_us += delay_us;
}

void gateway_free(gateway *self)
{
    if (!self)
        return;
    exchange_free(self->exchange);
    chain_writer_free(self->writer);
    injector_free(self->faults);
    outbox_free(&self->live);
    outbox_free(&self->events);
    free(self);
}

exchange *gateway_exchange(const gateway *self)
{
    return self->exchange;
}

void gateway_note_hot(const gateway *self, hot_set *hot)
{
    hot_set_add(hot, self, self->original ? offsetof(gateway, index) : sizeof *self);
    exchange_note_hot(self->exchange, hot);
    hot_set_add_end(hot, &self->live.entries);
}

static void take_reading(gateway *self, sample samples[SIM_SIGNAL_COUNT])
{
    uint64_t raw[SIM_SIGNAL_COUNT];
    sim_vehicle_advance(&self->vehicle, self->next_reading_us - self->vehicle.elapsed_us);
    work_as_taxi(self);
    sim_sensors_read(&self->sensors, &self->vehicle, raw);
    int64_t time_us = time_floor(self->plan->start_us, GATEWAY_TICK_US) + self->next_reading_us;
    for (uint32_t signal = 0; signal < SIM_SIGNAL_COUNT; signal++)
        samples[signal] = (sample){time_us, raw[signal], signal, SENDER_NONE, QUALITY_MEASURED};
    self->next_reading_us += GATEWAY_SAMPLE_PERIOD_US;
}

static bool has_readings_left(const gateway *self)
{
    return self->next_reading_us < self->plan->duration_us;
}

/* A record without a body tells the server that the last chain is whole. */
static void end_drive(gateway *self)
{
    chain_writer_free(self->writer);
    self->writer = NULL;
    self->has_ended = true;
    Wire__Record empty = WIRE__RECORD__INIT;
    if (self->samples > 0)
        outbox_add(&self->live, empty);
}

static void flush(gateway *self)
{
    sample samples[GATEWAY_MAX_FLUSH_S * SIM_SIGNAL_COUNT];
    size_t count = 0;
    for (; has_readings_left(self) && self->next_reading_us <= self->next_flush_us;
         count += SIM_SIGNAL_COUNT)
        take_reading(self, samples + count);
    self->next_flush_us += drive_flush_us(self->plan);
    if (self->faults)
        count = injector_strike(self->faults, samples, count);
    else if (self->plan->witness)
        self->plan->witness(self->plan->context, self->index, samples, count);
    self->samples += count;

    uint64_t number = outbox_last(&self->live) + 1;
    chain_write_samples(self->writer, samples, count, &number, outbox_sink(&self->live));
    if (!has_readings_left(self))
        end_drive(self);
}

static void flush_twin(gateway *self)
{
    gateway *original = self->original;
    bool is_last = self->next_flush_us >= self->plan->duration_us;
    while (!original->has_ended && (is_last || original->next_flush_us <= self->next_flush_us))
        flush(original);
    outbox_copy(&self->live, &original->live, original->twin_count);
    self->samples = original->samples;
    self->has_ended = original->has_ended;
    self->next_flush_us += drive_flush_us(self->plan);
}

int64_t gateway_due_us(const gateway *self)
{
    bool waits = outbox_last(&self->live) - self->live.mark >= GATEWAY_MAX_PENDING;
    return self->has_ended || waits ? INT64_MAX : self->next_flush_us;
}

void gateway_drive(gateway *self, int64_t elapsed_us)
{
    while (gateway_due_us(self) != INT64_MAX && self->next_flush_us <= elapsed_us)
        (self->original ? flush_twin : flush)(self);
    offer(self, &self->live);
    if (self->faults)
        injector_offer(self->faults, self->exchange, self->has_ended);
    exchange_set_hurry(self->exchange, gateway_due_us(self) == INT64_MAX);
}

bool gateway_is_done(const gateway *self)
{
    return self->has_ended && exchange_is_drained(self->exchange) &&
           (!self->faults || injector_is_empty(self->faults));
}

static void send_catalog(gateway *self)
{
    const catalog *signals = self->plan->catalog;
    for (uint32_t offset = 0; offset < signals->item.size; offset += PIECE_MAX_DATA) {
        Wire__Piece piece = item_piece(&signals->hash, buffer_bytes(&signals->item), offset);
        Wire__Record record = WIRE__RECORD__INIT;
        record.body_case = WIRE__RECORD__BODY_CATALOG_PIECE;
        record.catalog_piece = &piece;
        outbox_add(&self->events, record);
    }
    self->last_piece = outbox_last(&self->events);
    offer(self, &self->events);
}

bool gateway_receive(gateway *self, int64_t now_us, uint8_t token, const Wire__Reply *reply)
{
    exchange_outcome outcome = exchange_receive(self->exchange, now_us, token, reply);
    bool is_under_way = self->events.mark < self->last_piece;
    if (outcome.running_answered && reply->n_lacked_catalogs > 0 && !is_under_way)
        send_catalog(self);
    return outcome.progressed;
}

gateway_counts gateway_count(const gateway *self)
{
    gateway_counts counts = self->faults ? injector_count(self->faults) : (gateway_counts){0};
    counts.samples += self->samples;
    counts.durable_samples += self->live.durable_items;
    counts.records += outbox_last(&self->live) + outbox_last(&self->events);
    return counts;
}
