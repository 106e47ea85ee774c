/* One entry of the feed, and its bytes. */
#pragma once

#include "common/base/buffer.h"

typedef struct {
    uint8_t kind; /* a feed_kind; 0 once erased */
    uint32_t vehicle;
    bytes payload;
    int64_t published_us; /* set by the feed, to the second */
} feed_entry;

/* Takes the next of what feed_read gave. */
bool feed_take_entry(bytes *entries, feed_entry *entry);

/* Appends an entry that is valid only at `offset`. */
void feed_put_entry(buffer *entries, uint64_t offset, const feed_entry *entry);
/* The size of the whole, undamaged entries at the start of `entries`, which lie at `offset`. */
size_t feed_check_entries(bytes entries, uint64_t offset);
/* The size that the first entry claims; 0 if that cannot be read. */
uint64_t feed_first_entry_size(bytes entries);
/* In checked entries. True if the vehicle had any. */
bool feed_blank_entries(buffer *entries, uint64_t offset, uint32_t vehicle);
