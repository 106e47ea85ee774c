/* Reads "microseconds value" lines of one well-known signal on standard input, and prints for each
 * a 1 if the agent's filter takes it for an outlier, else a 0. */
#include "agent/sample/filter.h"

#include <stdio.h>

static void print_verdicts(const filter_output *judged)
{
    for (size_t i = 0; i < judged->count; i++)
        puts(judged->items[i].sample.quality == QUALITY_MEASURED ? "0" : "1");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_USAGE;
    filter_limits limits = filter_limits_of(&(signal_def){.name = argv[1]});
    filter state = {0};
    for (char line[80], *rest = NULL; fgets(line, sizeof line, stdin);) {
        valued_sample next = {.sample.time_us = strtoll(line, &rest, 10)};
        next.value = strtod(rest, NULL);
        filter_output judged = {0};
        filter_push(&state, &limits, &next, &judged);
        print_verdicts(&judged);
    }
    filter_output judged = {0};
    filter_expire(&state, &limits, INT64_MAX, &judged);
    print_verdicts(&judged);
    return EXIT_DONE;
}
