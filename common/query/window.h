/* One aggregate over a window of time.
 *
 * A result depends on the values within window_reach_us alone, to the last bit: never on when the
 * window was started. Adding and reading cost O(1), amortised.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A sliding window has so many slots. Values that come closer together share one. */
enum { WINDOW_SLOTS = 1000 };

typedef enum {
    WINDOW_AVG,
    WINDOW_MIN,
    WINDOW_MAX,
    WINDOW_COUNT,
    WINDOW_DELTA,
    WINDOW_RATE
} window_kind;

typedef struct {
    window_kind kind;
    bool is_tumbling;
    int64_t length_us;
} window_spec;

typedef struct {
    int64_t time_us; /* of its last value */
    double value;    /* the sum, the least, the greatest or the last */
    double count;
} window_slot;

/* Starts zeroed. */
typedef struct {
    bool has_started;
    uint16_t first, count, capacity;
    int64_t block_end_us; /* time is cut into blocks of the window's length */
    window_slot block;    /* all that the current block has had */
    window_slot base;     /* the last value before the window, which a change is measured from */
    union {
        window_slot *ring; /* sliding: grows as needed, to 24 kB */
        double finished;   /* tumbling: the result of the last block */
    };
} query_window;

void query_window_free(query_window *self, const window_spec *spec);

/* Moves on to `now_us`, which only grows, adds `value` unless it is NaN, and gives the result, or
 * NaN for none. A change is not measured from a value more than `max_age_us` before the window. */
double query_window_step(query_window *self, const window_spec *spec, int64_t now_us, double value,
                         int64_t max_age_us);

/* How far back a result looks. */
int64_t window_reach_us(const window_spec *spec, int64_t max_age_us);
