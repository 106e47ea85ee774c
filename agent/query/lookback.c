#include "agent/query/lookback.h"

#include "common/base/memory.h"

#include <string.h>

enum { FIRST_CAPACITY = 256 };

void lookback_free(lookback *self)
{
    free(self->items);
    free(self->wanted_by);
    *self = (lookback){self->item_size, self->max_items, self->send, self->context};
}

static size_t place_of(const lookback *self, size_t index)
{
    return (self->first + index) & (self->capacity - 1);
}

static uint8_t *item_at(const lookback *self, size_t index)
{
    return self->items + place_of(self, index) * self->item_size;
}

static int64_t time_of(const void *item)
{
    int64_t time_us;
    memcpy(&time_us, item, sizeof time_us);
    return time_us;
}

static void drop_first(lookback *self)
{
    self->first = place_of(self, 1);
    self->count--;
}

/* What had wrapped round to the start moves to the new half. */
static void grow(lookback *self)
{
    size_t old = self->capacity;
    self->capacity = old ? 2 * old : MIN(FIRST_CAPACITY, self->max_items);
    self->items = memory_resize(self->items, self->capacity, self->item_size);
    self->wanted_by = memory_resize(self->wanted_by, self->capacity, sizeof(query_mask));
    memcpy(self->items + old * self->item_size, self->items, self->first * self->item_size);
    memcpy(self->wanted_by + old, self->wanted_by, self->first * sizeof(query_mask));
}

static bool is_being_captured(const lookback *self, int64_t time_us, query_mask wanted_by)
{
    for (query_mask rest = wanted_by & self->open; rest; rest &= rest - 1)
        if (time_us <= self->open_until_us[__builtin_ctz(rest)])
            return true;
    return false;
}

void lookback_add(lookback *self, const void *item, query_mask wanted_by)
{
    if (is_being_captured(self, time_of(item), wanted_by)) {
        self->send(self->context, item);
        return;
    }
    if (self->count == self->max_items) {
        self->has_lost = true;
        self->lost_us = time_of(item_at(self, 0));
        drop_first(self);
    }
    if (self->count == self->capacity)
        grow(self);
    memcpy(item_at(self, self->count), item, self->item_size);
    self->wanted_by[place_of(self, self->count++)] = wanted_by;
}

bool lookback_capture(lookback *self, size_t query, int64_t from_us, int64_t to_us)
{
    query_mask bit = (query_mask)1 << query;
    self->open |= bit;
    self->open_until_us[query] = to_us;
    for (size_t i = 0; i < self->count; i++) {
        query_mask *wanted_by = &self->wanted_by[place_of(self, i)];
        int64_t time_us = time_of(item_at(self, i));
        if (*wanted_by & bit && time_us >= from_us && time_us <= to_us) {
            *wanted_by = 0;
            self->send(self->context, item_at(self, i));
        }
    }
    return !self->has_lost || self->lost_us < from_us;
}

void lookback_forget(lookback *self, int64_t before_us)
{
    while (self->count > 0 && time_of(item_at(self, 0)) < before_us)
        drop_first(self);
}
