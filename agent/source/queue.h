/* Readings packed end to end, oldest first: 24 bytes for a classic frame.
 *
 * It is bounded, and holds memory only while readings wait. Does no I/O and takes no lock.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/decode/reading.h"

/* Over 2 s of two full CAN FD buses, and 7 s of two classic ones. */
enum { READING_QUEUE_MAX_SIZE = 3 << 20 };

/* Starts zeroed. */
typedef struct {
    buffer filling, draining;
    size_t drained;
} reading_queue;

void reading_queue_free(reading_queue *self);

/* False where it is full. A frame's interface is kept as `bus`, an index under 255. */
bool reading_queue_push(reading_queue *self, const reading *next, size_t bus);
/* `interfaces` has the name of each bus. False where it is empty. */
bool reading_queue_pop(reading_queue *self, char interfaces[][INTERFACE_NAME_SIZE], reading *next);
bool reading_queue_is_empty(const reading_queue *self);
