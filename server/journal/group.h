/* The bytes of a group of entries: a version byte (1), then for each entry
 *
 *     varint kind, varint vehicle, 8 bytes of epoch (little-endian),
 *     zigzag varint received_us less that of the entry before, varint size, payload.
 */
#pragma once

#include "common/base/memory.h"
#include "server/journal/journal.h"

typedef ARRAY(journal_entry) entry_list;

/* Each replaces what its output holds. Decoded payloads borrow from `encoded`. */
void group_encode(const journal_entry *entries, size_t count, buffer *encoded);
bool group_decode(bytes encoded, entry_list *entries);
