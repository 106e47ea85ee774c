#include "server/stream/orphans.h"

#define STAMP_LAG_US MINUTE_US /* the feed's clock stands while the pipelines are busy */

static bool is_unaccounted(history *store, uint32_t vehicle, const feed_note *note)
{
    const stored_event event = {vehicle, note->time_us, note->id};
    return !note->is_retracted && !history_has_event(store, &event) &&
           history_count_retractions(store, &event) <= note->retractions;
}

void orphans_find(const pipeline_host *host, partition_set partitions, int64_t since_us,
                  orphan_taker *take, void *context)
{
    feed *notes = feed_notes(host->feed);
    uint64_t end = feed_end(notes).offset;
    buffer entries = {0};
    for (feed_place place = feed_start(notes); place.offset < end; place.offset += entries.size) {
        uint64_t offset = place.offset;
        if (!feed_read(notes, &place, 0, &entries))
            buffer_clear(&entries);
        if (entries.size == 0 && place.offset == offset)
            break;
        feed_entry entry;
        feed_note note;
        for (bytes rest = buffer_bytes(&entries); feed_take_entry(&rest, &entry);)
            if (entry.kind == FEED_EVENT && partitions_have(partitions, entry.vehicle) &&
                entry.published_us >= since_us - STAMP_LAG_US &&
                feed_take_note(entry.payload, &note) &&
                is_unaccounted(host->store, entry.vehicle, &note))
                take(context, entry.vehicle, &note);
    }
    buffer_free(&entries);
}
