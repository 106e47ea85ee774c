/* For commands that turn one stream of bytes into another, on standard output. */
#pragma once

#include "common/pack/block.h"

#include <stdio.h>

extern const byte_sink STANDARD_OUTPUT;

typedef struct {
    FILE *file;
    const char *name;
} filter_input;

/* NULL and "-" are standard input. */
bool filter_open(const char *path, filter_input *input, error *err);

/* Gives all of the input to `sink`, shows progress, and closes it. Stops and fails where reading or
 * writing does, or on SIGINT or SIGTERM. */
bool filter_run(filter_input input, byte_sink sink, error *err);
