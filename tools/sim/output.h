/* A file that the simulator writes. "-" is standard output. */
#pragma once

#include "common/signal/signal.h"

#include <stdio.h>

typedef struct {
    const char *path; /* NULL where it is not wanted */
    FILE *file;
} sim_output;

bool sim_output_open(sim_output *self, error *err);
/* Fails where any write did. Safe on one that is not open. */
bool sim_output_close(sim_output *self, error *err);

/* A CSV row of the truth: time,signal,value. */
void sim_output_truth(sim_output *self, int64_t time_us, const char *name, const signal_def *signal,
                      uint64_t raw);
