#include "server/stream/stretch.h"

#include <string.h>

void stretch_include(stretch *self, int64_t from_us, int64_t to_us)
{
    self->from_us = self->exists ? MIN(self->from_us, from_us) : from_us;
    self->to_us = self->exists ? MAX(self->to_us, to_us) : to_us;
    self->exists = true;
}

static int64_t space_after(const stretch_set *self, size_t index)
{
    return self->items[index + 1].from_us - self->items[index].to_us;
}

static void join_next(stretch_set *self, size_t index)
{
    stretch *first = &self->items[index];
    stretch_include(first, first[1].from_us, first[1].to_us);
    memmove(first + 1, first + 2, (--self->count - index - 1) * sizeof *first);
}

void stretch_set_include(stretch_set *self, int64_t from_us, int64_t to_us)
{
    size_t place = self->count++;
    for (; place > 0 && self->items[place - 1].from_us > from_us; place--)
        self->items[place] = self->items[place - 1];
    self->items[place] = (stretch){true, from_us, to_us};
    while (self->count > 1) {
        size_t nearest = 0;
        for (size_t i = 1; i + 1 < self->count; i++)
            nearest = space_after(self, i) < space_after(self, nearest) ? i : nearest;
        if (space_after(self, nearest) > 0 && self->count <= MAX_STRETCHES)
            return;
        join_next(self, nearest);
    }
}

stretch stretch_set_take_first(stretch_set *self)
{
    stretch first = self->items[0];
    memmove(self->items, self->items + 1, --self->count * sizeof first);
    return first;
}
