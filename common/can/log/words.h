/* A line of a text log, cut at blanks into words that are taken in turn. */
#pragma once

#include "common/can/frame.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *start;
    size_t length; /* 0 past the last word */
} word;

word word_take(const char **at);
/* In any letter case. */
bool word_is(word self, const char *text);

/* Each reads the whole word. `base` is 10 or 16. */
bool word_number(word self, unsigned base, uint32_t max, uint32_t *value);
/* "12.5" or "12,5", in millionths. */
bool word_decimal(word self, int64_t *millionths);

/* Takes a word for each of the frame's `length` bytes. */
bool words_take_data(const char **at, unsigned base, bus_frame *frame);
