/* One timer for each of many vehicles, to the millisecond. Every call but wheel_due_us is O(1).
 *
 * A timer that is set for more than 4 s ahead goes off early. Reads no clock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct wheel wheel;

wheel *wheel_new(uint32_t timer_count, int64_t now_us);
void wheel_free(wheel *self);

/* Moves the timer if it is set. */
void wheel_set(wheel *self, uint32_t timer, int64_t due_us);
/* Takes the earliest timer that is due. */
bool wheel_pop(wheel *self, int64_t now_us, uint32_t *timer);
/* When wheel_pop is next worth calling. */
int64_t wheel_due_us(const wheel *self);
