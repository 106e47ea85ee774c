#include "server/stream/recompute.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/stream/import.h"

enum { VEHICLES_PER_GROUP = 1000 };

bool recompute_vehicles(journal *log, const uint32_t *vehicles, size_t count, int64_t from_us,
                        int64_t to_us, error *err)
{
    buffer request = {0};
    buffer_append(&request, &(uint8_t){IMPORT_RECOMPUTE}, 1);
    buffer_append_varint(&request, zigzag(from_us));
    buffer_append_varint(&request, zigzag(to_us));
    journal_entry *entries = memory_new(VEHICLES_PER_GROUP, sizeof *entries);
    bool ok = true;
    for (size_t first = 0; ok && first < count; first += VEHICLES_PER_GROUP) {
        size_t group_count = MIN(count - first, VEHICLES_PER_GROUP);
        int64_t now_us = clock_utc_us();
        for (size_t i = 0; i < group_count; i++)
            entries[i] = (journal_entry){ENTRY_IMPORT, vehicles[first + i], 0, now_us,
                                         buffer_bytes(&request)};
        ok = journal_append(log, entries, group_count, err);
    }
    free(entries);
    buffer_free(&request);
    return ok;
}

bool recompute_read(bytes request, int64_t *from_us, int64_t *to_us)
{
    uint64_t from, to;
    if (!bytes_take_varint(&request, &from) || !bytes_take_varint(&request, &to))
        return false;
    *from_us = unzigzag(from);
    *to_us = unzigzag(to);
    return true;
}
