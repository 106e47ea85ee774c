#include "server/stream/repair/habit.h"

#include "common/base/memory.h"

#include <math.h>

enum { GUESS_WEIGHT = 10 }; /* in steps */

#define LARGEST_STEP 1e15 /* whose squares a float can still add up */

static void start_lesson(habit *self, int64_t time_us)
{
    int64_t start_us = time_floor(time_us, LESSON_US);
    bool has_taught = start_us == self->lesson_end_us && self->squares > 0;
    self->taught = has_taught ? self->products / self->squares : 0;
    self->taught_count = has_taught ? self->count : 0;
    self->lesson_end_us = start_us + LESSON_US;
    self->products = self->squares = 0;
    self->count = 0;
    self->run = 0;
}

void habit_learn(habit *self, int64_t time_us, double value, bool follows, bool wraps)
{
    if (time_us >= self->lesson_end_us || time_us < self->lesson_end_us - LESSON_US)
        start_lesson(self, time_us);
    double step = value - self->last_value;
    step = wraps && fabs(step) > 180 ? remainder(step, 360) : step;
    self->last_value = value;
    if (!follows || self->run == 0 || !(fabs(step) < LARGEST_STEP)) {
        self->run = 1;
        return;
    }
    float next = (float)step;
    if (self->run == 2 && self->count < UINT16_MAX) {
        self->products += next * self->last_step;
        self->squares += (next * next + self->last_step * self->last_step) / 2;
        self->count++;
    }
    self->last_step = next;
    self->run = 2;
}

double habit_persistence(const habit *self, double guess)
{
    double blend = ((double)self->taught * self->taught_count + guess * GUESS_WEIGHT) /
                   (self->taught_count + GUESS_WEIGHT);
    return CLAMP(blend, 0, 0.99);
}
