#include "common/codec/range_coder.h"

range_coder range_writer(buffer *output)
{
    return (range_coder){
        .range = UINT32_MAX, .output = output, .start = output->size, .end = output->size};
}

void range_write_byte(range_coder *self)
{
    uint32_t top = (uint32_t)(self->low >> 24); /* a byte, and the carry above it */
    self->low = (self->low & 0xFFFFFF) << 8;
    if (top == 0xFF && self->held_count > 0) {
        self->held_count++;
        return;
    }
    uint8_t *out = buffer_extend(self->output, self->held_count);
    for (size_t i = 0; i < self->held_count; i++)
        out[i] = (uint8_t)((i == 0 ? self->held : 0xFF) + (top >> 8));
    self->end += self->held_count;
    self->held = (uint8_t)top;
    self->held_count = 1;
}

void range_finish(range_coder *self)
{
    /* Any number in the range will do: take one that ends in four zero bytes, or else three. */
    uint64_t rounded = (self->low + UINT32_MAX) & ~(uint64_t)UINT32_MAX;
    if (rounded >= self->low + self->range)
        rounded = (self->low + 0xFFFFFF) & ~(uint64_t)0xFFFFFF;
    self->low = rounded;
    range_write_byte(self);
    range_write_byte(self);
    while (self->end > self->start && self->output->data[self->end - 1] == 0)
        self->end--;
    buffer_truncate(self->output, self->end);
}

size_t range_size_bound(const range_coder *self)
{
    return self->end - self->start + self->held_count + 1;
}

void range_rewind(range_coder *self, const range_coder *mark)
{
    *self = *mark;
    buffer_truncate(self->output, self->end);
}

range_coder range_reader(bytes input)
{
    range_coder self = {.range = UINT32_MAX, .reading = true, .input = input};
    for (; self.position < 4; self.position++)
        self.code = self.code << 8 | (self.position < input.size ? input.data[self.position] : 0);
    return self;
}

bool range_read_all(const range_coder *self)
{
    return self->input.size + 3 <= self->position;
}
