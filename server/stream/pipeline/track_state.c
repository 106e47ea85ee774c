#include "server/stream/pipeline/track_state.h"

#include "common/record/message.h"

#include <string.h>

static uint32_t list_catalog(Saved__Vehicle *saved, const shelved *taken)
{
    bytes hash = hash_view(&taken->catalog->hash);
    uint32_t index = 0;
    while (index < saved->n_catalogs && saved->catalogs[index].data != hash.data)
        index++;
    if (index == saved->n_catalogs)
        saved->catalogs[saved->n_catalogs++] = to_binary(hash);
    return index;
}

static ProtobufCBinaryData memory_of(const void *state, size_t size)
{
    return to_binary((bytes){state, size});
}

static void save_repair(const track_table *table, Saved__Repair *saved)
{
    saved__repair__init(saved);
    saved->version = REPAIR_STATE_VERSION;
    saved->state = memory_of(&table->repair.state, sizeof table->repair.state);
    saved->unsure = memory_of(&table->unsure, sizeof table->unsure);
    saved->future = memory_of(&table->future, sizeof table->future);
}

void tracks_save(const track_table *table, Saved__Vehicle *saved, arena *scratch)
{
    size_t count = table->tracks.count;
    saved->catalogs = arena_take(scratch, count * sizeof *saved->catalogs);
    saved->tracks = arena_take(scratch, count * sizeof *saved->tracks);
    for (size_t i = 0; i < count; i++) {
        const track *along = &table->tracks.items[i];
        Saved__Track *next = saved->tracks[saved->n_tracks++] = arena_take(scratch, sizeof *next);
        saved__track__init(next);
        next->catalog = list_catalog(saved, along->catalog);
        next->signal = along->latest.signal;
        next->sender = along->latest.sender;
        next->quality = along->latest.quality;
        next->time_us = along->latest.time_us;
        next->raw = along->latest.raw;
        next->epoch = along->epoch;
        next->repair = memory_of(&along->repair, sizeof along->repair);
    }
    save_repair(table, saved->repair = arena_take(scratch, sizeof *saved->repair));
}

static bool load_memory(void *state, size_t size, ProtobufCBinaryData saved)
{
    if (saved.len == size)
        memcpy(state, saved.data, size);
    return saved.len == size;
}

static bool load_repair(track_table *table, const Saved__Repair *saved)
{
    return saved && saved->version == REPAIR_STATE_VERSION &&
           load_memory(&table->repair.state, sizeof table->repair.state, saved->state) &&
           load_memory(&table->unsure, sizeof table->unsure, saved->unsure) &&
           load_memory(&table->future, sizeof table->future, saved->future);
}

static bool load_track(track *along, pipeline_host *host, const Saved__Vehicle *vehicle,
                       const Saved__Track *saved)
{
    content_hash hash;
    if (saved->catalog >= vehicle->n_catalogs || saved->quality > QUALITY_INVALID ||
        !hash_from(from_binary(vehicle->catalogs[saved->catalog]), &hash))
        return false;
    const shelved *taken = shelf_take(host->catalogs, host->store, &hash);
    if (!taken || saved->signal >= taken->signals->count) {
        shelf_return(taken);
        return false;
    }
    *along = (track){.catalog = taken,
                     .epoch = saved->epoch,
                     .latest = {saved->time_us, saved->raw, saved->signal, (uint16_t)saved->sender,
                                (uint8_t)saved->quality},
                     .repair.seen_us = saved->time_us};
    return true;
}

bool tracks_load(track_table *table, pipeline_host *host, const Saved__Vehicle *saved)
{
    bool is_current = load_repair(table, saved->repair);
    for (size_t i = 0; i < saved->n_tracks; i++) {
        track along;
        if (!load_track(&along, host, saved, saved->tracks[i]))
            return false;
        is_current =
            is_current && load_memory(&along.repair, sizeof along.repair, saved->tracks[i]->repair);
        tracks_restore(table, along);
    }
    if (!is_current && saved->n_tracks > 0)
        tracks_revise(table, host->settings, table->newest_us, table->newest_us);
    return true;
}
