/* A tank's readings, steadied: the median of the last few, and of the last minutes of driving. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { GAUGE_RECENT = 5, GAUGE_SLOTS = 18 };

/* Plain bytes. Starts zeroed. Levels are in percent. */
typedef struct {
    int64_t slot_us;
    float recent[GAUGE_RECENT]; /* newest first */
    float slot_sum;
    uint16_t slots[GAUGE_SLOTS]; /* means of 10 s of driving, in tenths, newest first */
    uint8_t recent_count, slot_count, slot_fill;
} gauge;

void gauge_add(gauge *self, double level);
/* Of the newest `count`, or as many as there are. */
double gauge_recent(const gauge *self, int count);
/* Whether they go both up and down, as only a moving vehicle's do. */
bool gauge_sloshes(const gauge *self);

/* Counts the newest reading as one of driving. True where a slot was completed. */
bool gauge_drive(gauge *self, int64_t time_us, int64_t interval_us);
/* Needs a `slot_count` above 0. */
double gauge_driving(const gauge *self);
void gauge_forget_driving(gauge *self);
