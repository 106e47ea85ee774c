#include "tests/support/polled_car.h"

#include "common/base/clock.h"
#include "tests/support/unit.h"

#define TRAFFIC_PERIOD_US (100 * MILLISECOND_US)

polled_car polled_car_start(poller_settings settings)
{
    memcpy(settings.interface, "can0", sizeof "can0");
    return (polled_car){
        .ecus = {{{0x04, 0x05, 0x0B, 0x0C, 0x0D, 0x0F, 0x10, 0x11, 0x2F, 0x42},
                  .stored_codes = {0x0301, 0x0420, 0x0171},
                  .has_vin = true,
                  .has_uds = true,
                  .rpm = 900},
                 {{0x0D, 0xA6}, .stored_codes = {0x0700, 0x0715, 0x0730, 0x0741}}},
        .traffic_ids = 3,
        .poller = poller_new(&settings),
        .now_us = HOUR_US,
        .asked_us = HOUR_US,
    };
}

void polled_car_end(polled_car *self)
{
    poller_free(self->poller);
    free(self->sent.items);
    for (size_t i = 0; i < CAR_ECUS; i++)
        buffer_free(&self->unsent[i]);
}

void polled_car_say(polled_car *self, uint32_t id, bytes data)
{
    bus_frame frame = {self->now_us, id, id > STANDARD_ID_MAX ? FRAME_EXTENDED : 0, 8, "can0"};
    memcpy(frame.data, data.data, data.size);
    poller_hear(self->poller, &frame);
}

static void send_part(polled_car *self, uint32_t index, bytes head, size_t offset)
{
    const buffer *answer = &self->unsent[index];
    uint8_t data[8] = {0};
    memcpy(data, head.data, head.size);
    memcpy(data + head.size, answer->data + offset, MIN(8 - head.size, answer->size - offset));
    polled_car_say(self, self->extended ? 0x18DAF110 + index : 0x7E8 + index, (bytes){data, 8});
}

static void finish_answer(polled_car *self, uint32_t index)
{
    self->delivered[index][self->unsent[index].data[0] - 0x40]++;
    buffer_clear(&self->unsent[index]);
}

static void take_request(polled_car *self, uint32_t index, const bus_frame *frame)
{
    buffer *answer = &self->unsent[index];
    assert_in_range(frame->data[0], 1, 7);
    if (!ecu_answer(&self->ecus[index], (bytes){frame->data + 1, frame->data[0]}, answer)) {
        buffer_clear(answer);
    } else if (answer->size <= 7) {
        send_part(self, index, (bytes){(uint8_t[]){(uint8_t)answer->size}, 1}, 0);
        finish_answer(self, index);
    } else {
        send_part(self, index, (bytes){(uint8_t[]){0x10, (uint8_t)answer->size}, 2}, 0);
    }
}

static void take_flow_control(polled_car *self, uint32_t index)
{
    assert_true(self->unsent[index].size > 0);
    if (self->ignores_flow_control)
        return;
    uint8_t head = 0x21;
    for (size_t offset = 6; offset < self->unsent[index].size; offset += 7, head++)
        send_part(self, index, (bytes){&head, 1}, offset);
    finish_answer(self, index);
}

static void take_frame(polled_car *self, const bus_frame *frame)
{
    assert_int_equal(frame->length, 8);
    assert_string_equal(frame->interface, "can0");
    assert_int_equal(frame->flags, frame->id > STANDARD_ID_MAX ? FRAME_EXTENDED : 0);
    self->asked_us = self->now_us;
    for (uint32_t i = 0; i < CAR_ECUS && !self->ecus_off; i++) {
        bool to_it = frame->id == (self->extended ? 0x18DA10F1 + (i << 8) : 0x7E0 + i);
        if (to_it && frame->data[0] == 0x30)
            take_flow_control(self, i);
        else if (to_it || frame->id == (self->extended ? 0x18DB33F1 : 0x7DF))
            take_request(self, i, frame);
    }
}

static void broadcast(polled_car *self)
{
    if (self->sleeps_after_us && self->now_us >= self->asked_us + self->sleeps_after_us)
        return;
    for (uint32_t i = 0; i < self->traffic_ids; i++)
        polled_car_say(self, 0x100 + i, bytes_of_text("x"));
}

size_t polled_car_run(polled_car *self, int64_t duration_us)
{
    size_t before = self->sent.count;
    for (int64_t end_us = self->now_us + duration_us; self->now_us < end_us;) {
        if (self->now_us % TRAFFIC_PERIOD_US == 0)
            broadcast(self);
        for (bus_frame frame; poller_next(self->poller, self->now_us, &frame);) {
            array_push(&self->sent, frame);
            if (self->queue_full)
                poller_send_failed(self->poller, self->now_us);
            else
                take_frame(self, &frame);
        }
        int64_t due_us = poller_due_us(self->poller);
        assert_true(due_us > self->now_us);
        int64_t traffic_us = time_floor(self->now_us, TRAFFIC_PERIOD_US) + TRAFFIC_PERIOD_US;
        self->now_us = MIN(MIN(due_us, traffic_us), end_us);
    }
    return self->sent.count - before;
}

size_t polled_car_count(const polled_car *self, uint8_t service, int pid)
{
    size_t count = 0;
    for (size_t i = 0; i < self->sent.count; i++) {
        const uint8_t *data = self->sent.items[i].data;
        count += data[0] <= 7 && data[1] == service &&
                 (pid < 0 || memchr(data + 2, pid, data[0] - 1U) != NULL);
    }
    return count;
}
