#include "tests/support/traffic.h"

#include "tests/support/unit.h"

#include <stdio.h>

#define START_US INT64_C(1700000000000000)

typedef struct {
    bus_frame frame;
    int64_t due_us, period_us;
} sender;

traffic_shape traffic_shape_at_random(prng *random)
{
    static const int64_t TICKS_US[] = {1, 1, 10, 50, 1000, 15625};
    static const unsigned ODD_PERCENT[] = {0, 0, 1, 10, 100};
    traffic_shape shape = {.senders = (unsigned)prng_between(random, 1, 60)};
    shape.tick_us = TICKS_US[prng_between(random, 0, COUNT_OF(TICKS_US) - 1)];
    shape.jitter_us = prng_between(random, 0, 30) * 20;
    shape.odd_percent = ODD_PERCENT[prng_between(random, 0, COUNT_OF(ODD_PERCENT) - 1)];
    shape.fd = prng_between(random, 0, 3) == 0;
    return shape;
}

static void fill_payload(prng *random, bus_frame *frame)
{
    for (unsigned i = 0; i < frame->length && !(frame->flags & FRAME_REMOTE); i++)
        frame->data[i] = (uint8_t)prng_next(random);
}

static bus_frame odd_frame(prng *random, int64_t near_us)
{
    bus_frame frame = {.time_us = (int64_t)prng_next(random)};
    frame.time_us = near_us + (frame.time_us >> prng_between(random, 40, 63));
    frame.id = (uint32_t)prng_next(random) >> 3;
    frame.flags = (uint8_t)prng_between(random, 0, 63);
    frame.length = (uint8_t)prng_between(random, 0, FRAME_MAX_LENGTH);
    memset(frame.interface, 'x', (size_t)prng_between(random, 0, INTERFACE_NAME_SIZE - 1));
    fill_payload(random, &frame);
    return frame;
}

static sender sender_start(prng *random, unsigned number, bool fd)
{
    static const int64_t PERIODS_MS[] = {10, 10, 20, 50, 100, 1000};
    sender self = {.frame = {.id = 0x80 + number, .length = 8}};
    self.period_us = 1000 * PERIODS_MS[prng_between(random, 0, COUNT_OF(PERIODS_MS) - 1)];
    self.due_us = START_US + prng_between(random, 0, self.period_us);
    if (fd)
        self.frame = (bus_frame){.id = 0x18DA0000 + number,
                                 .flags = FRAME_EXTENDED | FRAME_FD | FRAME_BIT_RATE_SWITCH,
                                 .length = number % 2 ? 24 : 64};
    snprintf(self.frame.interface, INTERFACE_NAME_SIZE, "can%u", number % 2);
    fill_payload(random, &self.frame);
    return self;
}

static bus_frame send_next(prng *random, sender *self, const traffic_shape *shape)
{
    bus_frame *frame = &self->frame;
    int64_t time_us = self->due_us + prng_between(random, 0, shape->jitter_us);
    frame->time_us = time_us - time_us % shape->tick_us;
    self->due_us += self->period_us;
    frame->data[1] = (uint8_t)((frame->data[1] + 1) % 16);
    int64_t value = (frame->data[2] << 8 | frame->data[3]) + prng_between(random, -1, 2);
    frame->data[2] = (uint8_t)(value >> 8);
    frame->data[3] = (uint8_t)value;
    frame->data[frame->length - 1] = (uint8_t)(frame->data[1] + frame->data[2] + frame->data[3]);
    return *frame;
}

void traffic_generate(prng *random, traffic_shape shape, size_t count, frame_list *frames)
{
    sender *senders = memory_new(shape.senders, sizeof *senders);
    for (unsigned i = 0; i < shape.senders; i++)
        senders[i] = sender_start(random, i, shape.fd);
    for (size_t i = 0; i < count; i++) {
        sender *next = senders;
        for (unsigned k = 1; k < shape.senders; k++)
            next = senders[k].due_us < next->due_us ? &senders[k] : next;
        bool odd = prng_between(random, 0, 99) < shape.odd_percent;
        array_push(frames, odd ? odd_frame(random, next->due_us) : send_next(random, next, &shape));
    }
    free(senders);
}

void assert_same_frames(const frame_list *actual, const frame_list *expected)
{
    assert_int_equal(actual->count, expected->count);
    for (size_t i = 0; i < actual->count; i++) {
        const bus_frame *got = &actual->items[i], *put = &expected->items[i];
        assert_true(got->time_us == put->time_us && got->id == put->id);
        assert_true(got->flags == put->flags && got->length == put->length);
        assert_memory_equal(got->interface, put->interface, INTERFACE_NAME_SIZE);
        assert_memory_equal(got->data, put->data, FRAME_MAX_LENGTH);
    }
}
