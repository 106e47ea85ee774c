/* Finds NMEA sentences in a stream that may also hold binary messages, JSON or noise.
 * The decoder checks them. Does no I/O.
 */
#pragma once

#include "common/decode/reading.h"

#include <stdbool.h>

/* Starts zeroed. */
typedef struct {
    char text[SENTENCE_SIZE];
    unsigned length;
} sentence_splitter;

/* True where `byte` ends a sentence, which is then in `text` until the next call. One that is too
 * long comes out cut short, so that it is counted as malformed. */
bool sentence_splitter_take(sentence_splitter *self, char byte);
