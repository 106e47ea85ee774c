#include "agent/source/queue.h"

#include <string.h>

enum { SENTENCE_BUS = 255, KEPT_CAPACITY = 64 << 10 };

typedef struct {
    int64_t time_us;
    uint32_t id;
    uint8_t bus, flags, length;
} entry;

void reading_queue_free(reading_queue *self)
{
    buffer_free(&self->filling);
    buffer_free(&self->draining);
}

bool reading_queue_push(reading_queue *self, const reading *next, size_t bus)
{
    const bus_frame *frame = &next->frame;
    bool is_frame = next->kind == READING_FRAME;
    entry head = is_frame
                     ? (entry){next->time_us, frame->id, (uint8_t)bus, frame->flags, frame->length}
                     : (entry){next->time_us, 0, SENTENCE_BUS, 0,
                               (uint8_t)(strlen(next->sentence.text) + 1)};
    size_t size = sizeof head + head.length;
    if (self->draining.size - self->drained + self->filling.size + size > READING_QUEUE_MAX_SIZE)
        return false;
    uint8_t *at = buffer_extend(&self->filling, size);
    memcpy(at, &head, sizeof head);
    memcpy(at + sizeof head, is_frame ? (const void *)frame->data : next->sentence.text,
           head.length);
    return true;
}

static void swap_buffers(reading_queue *self)
{
    buffer spent = self->draining;
    if (spent.capacity > KEPT_CAPACITY)
        buffer_free(&spent);
    buffer_clear(&spent);
    self->draining = self->filling;
    self->filling = spent;
    self->drained = 0;
}

bool reading_queue_pop(reading_queue *self, char interfaces[][INTERFACE_NAME_SIZE], reading *next)
{
    if (self->drained == self->draining.size)
        swap_buffers(self);
    if (self->draining.size == 0)
        return false;

    entry head;
    const uint8_t *at = self->draining.data + self->drained;
    memcpy(&head, at, sizeof head);
    self->drained += sizeof head + head.length;
    if (head.bus == SENTENCE_BUS) {
        next->kind = READING_SENTENCE;
        next->sentence.time_us = head.time_us;
        memcpy(next->sentence.text, at + sizeof head, head.length);
        return true;
    }
    next->kind = READING_FRAME;
    next->frame = (bus_frame){head.time_us, head.id, head.flags, head.length};
    memcpy(next->frame.interface, interfaces[head.bus], INTERFACE_NAME_SIZE);
    memcpy(next->frame.data, at + sizeof head, head.length);
    return true;
}

bool reading_queue_is_empty(const reading_queue *self)
{
    return self->drained == self->draining.size && self->filling.size == 0;
}
