#include "tools/sim/fleet/wheel.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <sys/queue.h>

enum { SLOT_COUNT = 4096 };

typedef struct timer_entry {
    LIST_ENTRY(timer_entry) link;
    bool is_set;
} timer_entry;

struct wheel {
    int64_t cursor_ms; /* the slots before it are empty */
    LIST_HEAD(, timer_entry) slots[SLOT_COUNT];
    timer_entry *timers;
};

wheel *wheel_new(uint32_t timer_count, int64_t now_us)
{
    wheel *self = memory_new(1, sizeof *self);
    self->cursor_ms = now_us / MILLISECOND_US;
    self->timers = memory_new(timer_count, sizeof *self->timers);
    return self;
}

void wheel_free(wheel *self)
{
    if (!self)
        return;
    free(self->timers);
    free(self);
}

void wheel_set(wheel *self, uint32_t timer, int64_t due_us)
{
    timer_entry *entry = &self->timers[timer];
    if (entry->is_set)
        LIST_REMOVE(entry, link);
    entry->is_set = true;
    /* Never the slot that is being emptied, so that no timer can starve the others. */
    int64_t due_ms = due_us / MILLISECOND_US + (due_us % MILLISECOND_US > 0);
    due_ms = CLAMP(due_ms, self->cursor_ms + 1, self->cursor_ms + SLOT_COUNT - 1);
    LIST_INSERT_HEAD(&self->slots[due_ms % SLOT_COUNT], entry, link);
}

bool wheel_pop(wheel *self, int64_t now_us, uint32_t *timer)
{
    timer_entry *entry = NULL;
    while (!(entry = LIST_FIRST(&self->slots[self->cursor_ms % SLOT_COUNT]))) {
        if (self->cursor_ms >= now_us / MILLISECOND_US)
            return false;
        self->cursor_ms++;
    }
    LIST_REMOVE(entry, link);
    entry->is_set = false;
    *timer = (uint32_t)(entry - self->timers);
    return true;
}

int64_t wheel_due_us(const wheel *self)
{
    int64_t due_ms = self->cursor_ms;
    while (due_ms < self->cursor_ms + SLOT_COUNT && LIST_EMPTY(&self->slots[due_ms % SLOT_COUNT]))
        due_ms++;
    return due_ms * MILLISECOND_US;
}
