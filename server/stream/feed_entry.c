/* An entry is a CRC-32 (little-endian) of the rest; a byte of kind; varints of the vehicle, the
 * Unix second and the payload's size; and the payload.
 *
 * The CRC starts from the entry's offset. So it finds a torn write, and also a cursor from outside
 * that points into the middle of an entry.
 */
#include "server/stream/feed_entry.h"

#include "common/base/clock.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum { CHECK_SIZE = 4 };

static uint32_t check_of(const uint8_t *entry, size_t size, uint64_t offset)
{
    return htole32(libdeflate_crc32((uint32_t)offset, entry + CHECK_SIZE, size - CHECK_SIZE));
}

static void seal(uint8_t *entry, size_t size, uint64_t offset)
{
    uint32_t check = check_of(entry, size, offset);
    memcpy(entry, &check, CHECK_SIZE);
}

void feed_put_entry(buffer *entries, uint64_t offset, const feed_entry *entry)
{
    size_t start = entries->size;
    buffer_extend(entries, CHECK_SIZE + 1)[CHECK_SIZE] = entry->kind;
    buffer_append_varint(entries, entry->vehicle);
    buffer_append_varint(entries, (uint32_t)(entry->published_us / SECOND_US));
    buffer_append_varint(entries, entry->payload.size);
    buffer_append(entries, entry->payload.data, entry->payload.size);
    seal(entries->data + start, entries->size - start, offset);
}

static bool take_head(bytes *entries, feed_entry *entry, uint64_t *payload_size)
{
    bytes head;
    uint64_t vehicle, second;
    if (!bytes_take(entries, CHECK_SIZE + 1, &head) || !bytes_take_varint(entries, &vehicle) ||
        !bytes_take_varint(entries, &second) || !bytes_take_varint(entries, payload_size))
        return false;
    entry->kind = head.data[CHECK_SIZE];
    entry->vehicle = (uint32_t)vehicle;
    entry->published_us = (uint32_t)second * SECOND_US;
    return true;
}

bool feed_take_entry(bytes *entries, feed_entry *entry)
{
    uint64_t size;
    return take_head(entries, entry, &size) && bytes_take(entries, size, &entry->payload);
}

uint64_t feed_first_entry_size(bytes entries)
{
    bytes rest = entries;
    uint64_t size;
    return take_head(&rest, &(feed_entry){0}, &size) ? entries.size - rest.size + size : 0;
}

size_t feed_check_entries(bytes entries, uint64_t offset)
{
    size_t checked = 0;
    feed_entry entry;
    for (bytes rest = entries; feed_take_entry(&rest, &entry); checked = entries.size - rest.size) {
        const uint8_t *start = entries.data + checked;
        uint32_t check = check_of(start, (size_t)(rest.data - start), offset + checked);
        if (memcmp(start, &check, CHECK_SIZE) != 0)
            break;
    }
    return checked;
}

bool feed_blank_entries(buffer *entries, uint64_t offset, uint32_t vehicle)
{
    bool has_blanked = false;
    bytes rest = buffer_bytes(entries);
    feed_entry entry;
    for (size_t at = 0; feed_take_entry(&rest, &entry); at = entries->size - rest.size) {
        if (entry.vehicle != vehicle || entry.kind == 0)
            continue;
        size_t end = entries->size - rest.size;
        entries->data[at + CHECK_SIZE] = 0;
        memset(entries->data + end - entry.payload.size, 0, entry.payload.size);
        seal(entries->data + at, end - at, offset + at);
        has_blanked = true;
    }
    return has_blanked;
}
