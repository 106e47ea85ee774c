/* Numbers the records that came over HTTP. A replay gives them the same numbers, since the lane's
 * mark is saved with the journal's position. */
#include "server/stream/pipeline/state.h"

#include "common/record/message.h"
#include "server/stream/lane_state.h"

bool number_posted(pipeline *self, const journal_entry *entry, buffer *numbered)
{
    arena_clear(&self->host->entry_arena);
    ProtobufCAllocator allocator = arena_allocator(&self->host->entry_arena);
    Wire__Record *record =
        wire__record__unpack(&allocator, entry->payload.size, entry->payload.data);
    if (!record)
        return false;
    const lane *within = lane_open(self, &(lane_name){self->vehicle, record->lane, entry->epoch});
    record->number = mark_highest(&within->seen) + 1;
    message_append(&record->base, numbered);
    return true;
}
