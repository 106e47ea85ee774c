#include "tools/sim/bus.h"

#include "tools/sim/messages.h"

enum { FRAME_TIME_US = 250, MOST_JITTER_US = 60 };

sim_bus sim_bus_start(uint64_t seed, int64_t start_us)
{
    sim_bus self = {.vehicle = sim_vehicle_start(seed, 0), .jitter = {seed}, .start_us = start_us};
    self.sensors = sim_sensors_start(&self.vehicle);
    return self;
}

/* A big-endian field starts at its highest bit, and goes on at the top of the next byte. */
static void put_field(uint8_t *data, int position, int bits, bool big_endian, uint64_t raw)
{
    for (int i = 0; i < bits; i++) {
        uint64_t bit = raw >> (big_endian ? bits - 1 - i : i) & 1;
        data[position / 8] |= (uint8_t)(bit << position % 8);
        position += !big_endian ? 1 : position % 8 == 0 ? 15 : -1;
    }
}

static uint8_t checksum(const bus_frame *frame)
{
    uint32_t sum = frame->id + (frame->id >> 8) + frame->length;
    for (int i = 0; i < frame->length; i++)
        sum += frame->data[i];
    return (uint8_t)sum;
}

static void fill_frame(const sim_message *message, uint32_t sent, const uint64_t *readings,
                       sim_frame *out)
{
    *out = (sim_frame){
        .message = message->name,
        .frame = {.id = message->id,
                  .flags = sim_message_is_extended(message) ? FRAME_EXTENDED : 0,
                  .length = message->length,
                  .interface = "can0"},
    };
    int page = message->page_count ? 1 + (int)(sent % (uint32_t)message->page_count) : 0;
    for (const sim_field *field = message->fields; field->name; field++) {
        if (field->page != 0 && field->page != page)
            continue;
        const signal_def *signal = sim_field_signal(field);
        uint64_t raw = field->content == FIELD_COUNTER    ? sent % 16
                       : field->content == FIELD_CHECKSUM ? checksum(&out->frame)
                       : field->content == FIELD_PAGE     ? (uint64_t)page
                                                          : readings[field->content];
        put_field(out->frame.data, field->start_bit, signal->bits, message->big_endian, raw);
        out->values[out->value_count++] = (sim_field_value){field->name, signal, raw};
    }
}

size_t sim_bus_tick(sim_bus *self, sim_frame frames[SIM_MESSAGE_COUNT])
{
    int64_t tick = self->vehicle.elapsed_us / SIM_BUS_TICK_US;
    int64_t time_us = self->start_us + self->vehicle.elapsed_us;
    uint64_t readings[SIM_SIGNAL_COUNT];
    sim_vehicle_advance(&self->vehicle, SIM_BUS_TICK_US);
    sim_sensors_read(&self->sensors, &self->vehicle, readings);

    size_t count = 0;
    for (int i = 0; i < SIM_MESSAGE_COUNT; i++) {
        const sim_message *message = &SIM_MESSAGES[i];
        int64_t period_ticks = message->period_ms * MILLISECOND_US / SIM_BUS_TICK_US;
        bool awake = message->always_on || sim_vehicle_ignition(&self->vehicle);
        if (!awake || tick % period_ticks != i % period_ticks)
            continue;
        fill_frame(message, self->sent[i]++, readings, &frames[count]);
        time_us += FRAME_TIME_US + prng_between(&self->jitter, 0, MOST_JITTER_US);
        frames[count++].frame.time_us = time_us;
    }
    return count;
}
