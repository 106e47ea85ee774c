#include "server/stream/privacy_order.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

enum { ORDERS_PER_GROUP = 1000 };

static bool send_group(journal *log, const privacy_order *orders, size_t count, error *err)
{
    journal_entry *entries = memory_new(count, sizeof *entries);
    buffer *payloads = memory_new(count, sizeof *payloads);
    for (size_t i = 0; i < count; i++) {
        buffer_append_varint(&payloads[i], orders[i].action);
        buffer_append_varint(&payloads[i], zigzag(orders[i].from_us));
        buffer_append_varint(&payloads[i], zigzag(orders[i].to_us));
        entries[i] = (journal_entry){ENTRY_PRIVACY, orders[i].vehicle, 0, clock_utc_us(),
                                     buffer_bytes(&payloads[i])};
    }
    bool is_sent = journal_append(log, entries, count, err);
    for (size_t i = 0; i < count; i++)
        buffer_free(&payloads[i]);
    free(payloads);
    free(entries);
    return is_sent;
}

bool privacy_orders_send(journal *log, const privacy_order *orders, size_t count, error *err)
{
    for (size_t first = 0; first < count; first += ORDERS_PER_GROUP)
        if (!send_group(log, orders + first, MIN(count - first, ORDERS_PER_GROUP), err))
            return false;
    return true;
}

bool privacy_order_read(const journal_entry *entry, privacy_order *order)
{
    bytes rest = entry->payload;
    uint64_t action, from, to;
    if (!bytes_take_varint(&rest, &action) || !bytes_take_varint(&rest, &from) ||
        !bytes_take_varint(&rest, &to) || action < PRIVACY_SHOW || action > PRIVACY_ERASE)
        return false;
    *order = (privacy_order){entry->vehicle, (privacy_action)action, unzigzag(from), unzigzag(to)};
    return true;
}
