/* A slice is one partition's entries of one commit: a group (server/journal/group.h), or no bytes.
 *
 * Every commit has a slice for every partition, so positions run on without holes and a missing one
 * shows. A message on the bus is a byte of version (1), and for each slice a varint of its
 * position, one of its size plus 1, and its bytes. A size of 0 stands for a slice that did not fit.
 *
 * Does no I/O and reads no clock.
 */
#pragma once

#include "server/journal/group.h"
#include "server/journal/partition.h"

/* A commit, cut up. Starts zeroed. */
typedef struct {
    buffer slices;
    uint32_t starts[PARTITION_COUNT + 1];
    entry_list sorted; /* scratch space, like the next */
    buffer encoded;
} sliced_group;

/* Keeps the order within each partition. */
void sliced_group_fill(sliced_group *self, const journal_entry *entries, size_t count,
                       unsigned partitions);
bytes sliced_group_at(const sliced_group *self, unsigned partition);
void sliced_group_free(sliced_group *self);

/* Keeps the message within `max_size`. */
void slice_message_add(buffer *message, journal_position position, bytes slice, size_t max_size);

typedef struct {
    journal_position position;
    buffer content;
} waiting_slice;

/* Puts a partition's slices in order, from whatever source. Starts zeroed but for `passed`. */
typedef struct {
    journal_position passed;  /* all up to here has been popped */
    journal_position whole;   /* up to here, what does not wait is empty */
    journal_position overdue; /* up to here, what does not wait will not come by the bus */
    ARRAY(waiting_slice) waiting;
    size_t waiting_bytes;
} slice_queue;

void slice_queue_free(slice_queue *self);

/* Copies it, unless it is a repeat. */
void slice_queue_add(slice_queue *self, journal_position position, bytes slice);
/* Gives the highest position in it, or 0. Reads a damaged one as far as it makes sense. */
journal_position slice_queue_add_message(slice_queue *self, bytes message);

/* Moves `passed` on to the next slice that has entries, or as far as it can; `content`, which it
 * replaces, is then empty. False if the very next one is missing. */
bool slice_queue_pop(slice_queue *self, buffer *content);
