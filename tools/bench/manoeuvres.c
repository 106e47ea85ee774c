/* Runs the manoeuvre finder over "time x y z" lines on standard input, once for each swing limit
 * in its arguments, and prints a line of the manoeuvres' times for each. */
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/driving/manoeuvre.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    int64_t time_us;
    double mps2[INERTIA_AXES];
} reading;

static void print_time(void *context, const manoeuvre *found)
{
    (void)context;
    printf("%.3f ", (double)found->time_us / SECOND_US);
}

int main(int argc, char **argv)
{
    ARRAY(reading) readings = {0};
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *at = line;
        reading next = {llround(strtod(at, &at) * SECOND_US)};
        for (int axis = 0; axis < INERTIA_AXES; axis++)
            next.mps2[axis] = strtod(at, &at);
        array_push(&readings, next);
    }
    for (int word = 1; word < argc; word++) {
        harsh_limits limits = HARSH_DEFAULTS;
        limits.swing_mps2 = strtod(argv[word], NULL);
        const manoeuvre_sink sink = {&limits, print_time, NULL};
        manoeuvre_finder finder = {0};
        for (const reading *at = readings.items; at < readings.items + readings.count; at++)
            for (int axis = 0; axis < INERTIA_AXES; axis++)
                manoeuvre_take(&finder, at->time_us, (sensed_signal)axis, at->mps2[axis], &sink);
        manoeuvre_flush(&finder, &sink);
        putchar('\n');
    }
    free(readings.items);
    return 0;
}
