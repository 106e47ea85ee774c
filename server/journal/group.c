#include "server/journal/group.h"

#include <endian.h>
#include <string.h>

enum { GROUP_VERSION = 1 };

void group_encode(const journal_entry *entries, size_t count, buffer *encoded)
{
    buffer_clear(encoded);
    buffer_append_varint(encoded, GROUP_VERSION);
    uint64_t previous_us = 0;
    for (const journal_entry *entry = entries; entry < entries + count; entry++) {
        uint64_t epoch = htole64(entry->epoch);
        buffer_append_varint(encoded, entry->kind);
        buffer_append_varint(encoded, entry->vehicle);
        buffer_append(encoded, &epoch, sizeof epoch);
        buffer_append_varint(encoded,
                             zigzag((int64_t)((uint64_t)entry->received_us - previous_us)));
        buffer_append_varint(encoded, entry->payload.size);
        buffer_append(encoded, entry->payload.data, entry->payload.size);
        previous_us = (uint64_t)entry->received_us;
    }
}

/* `entry` holds the one before. */
static bool take_entry(bytes *rest, journal_entry *entry)
{
    uint64_t kind, vehicle, step_us, size;
    bytes epoch;
    if (!bytes_take_varint(rest, &kind) || !bytes_take_varint(rest, &vehicle) ||
        !bytes_take(rest, sizeof entry->epoch, &epoch) || !bytes_take_varint(rest, &step_us) ||
        !bytes_take_varint(rest, &size) || !bytes_take(rest, size, &entry->payload))
        return false;
    memcpy(&entry->epoch, epoch.data, epoch.size);
    entry->epoch = le64toh(entry->epoch);
    entry->kind = (entry_kind)kind;
    entry->vehicle = (uint32_t)vehicle;
    entry->received_us = (int64_t)((uint64_t)entry->received_us + (uint64_t)unzigzag(step_us));
    return true;
}

bool group_decode(bytes encoded, entry_list *entries)
{
    entries->count = 0;
    uint64_t version;
    if (!bytes_take_varint(&encoded, &version) || version != GROUP_VERSION)
        return false;
    for (journal_entry entry = {0}; encoded.size > 0;) {
        if (!take_entry(&encoded, &entry))
            return false;
        array_push(entries, entry);
    }
    return true;
}
