#include "server/stream/chain_cursor.h"

#include "common/record/message.h"

enum { CHAIN_GROWTH_BYTES = 448 };

void chain_records_add(buffer *records, uint32_t back, bytes record)
{
    /* In few steps: each searches the heap, and a fleet grows thousands of chains a second. */
    size_t needed = records->size + record.size + 2 * (size_t)VARINT_MAX_SIZE + 1;
    if (needed > records->capacity)
        records->data =
            array_enlarge(records->data, &records->capacity, needed + CHAIN_GROWTH_BYTES, 1);
    buffer_append_varint(records, back);
    buffer_append_varint(records, record.size);
    buffer_append(records, record.data, record.size);
}

void chain_cursor_free(chain_cursor *self)
{
    chain_reader_free(self->reader);
    shelf_return(self->catalog);
    *self = (chain_cursor){0};
}

static bool search(chain_cursor *self, bytes records, size_t from, size_t to, bytes *record)
{
    bytes rest = {records.data + from, to - from};
    for (uint64_t back, size; rest.size > 0;) {
        size_t start = to - rest.size;
        if (!bytes_take_varint(&rest, &back) || !bytes_take_varint(&rest, &size) ||
            !bytes_take(&rest, size, record))
            return false;
        if (back == self->next) {
            self->search_from = start;
            return true;
        }
    }
    return false;
}

/* Records nearly always come in order, so the search starts at the last one found. */
Wire__Record *chain_cursor_peek(chain_cursor *self, bytes records, arena *scratch)
{
    bytes record;
    if (records.size == 0 || (!search(self, records, self->search_from, records.size, &record) &&
                              !search(self, records, 0, self->search_from, &record)))
        return NULL;
    arena_clear(scratch);
    ProtobufCAllocator allocator = arena_allocator(scratch);
    return wire__record__unpack(&allocator, record.size, record.data);
}

chain_start chain_cursor_start(chain_cursor *self, const Wire__Record *opening, shelf *catalogs,
                               history *store)
{
    if (opening->body_case == WIRE__RECORD__BODY_SAMPLES) {
        content_hash hash;
        if (!hash_from(from_binary(opening->catalog), &hash))
            return CHAIN_UNREADABLE;
        if (!self->catalog && !(self->catalog = shelf_take(catalogs, store, &hash)))
            return CHAIN_LACKS_CATALOG;
    }
    error ignored;
    self->reader =
        chain_reader_new(opening, self->catalog ? self->catalog->catalog : NULL, &ignored);
    return self->reader ? CHAIN_STARTED : CHAIN_UNREADABLE;
}

bool chain_cursor_read(chain_cursor *self, const Wire__Record *record, int64_t offset_us,
                       sample_list *samples)
{
    size_t first = samples->count;
    error ignored;
    if (!chain_read_samples(self->reader, record, samples, &ignored))
        return false;
    for (size_t i = first; offset_us != 0 && i < samples->count; i++)
        samples->items[i].time_us += offset_us;
    self->next++;
    return true;
}

static Wire__Record *peek_stored(chain_replay *self)
{
    return chain_cursor_peek(&self->cursor, buffer_bytes(&self->records), &self->scratch);
}

bool chain_replay_open(chain_replay *self, const chain_info *chain)
{
    chain_cursor_free(&self->cursor);
    self->info = *chain;
    if (history_get_chain(self->store, &self->info, &self->records)) {
        const Wire__Record *opening = peek_stored(self);
        if (opening && chain_cursor_start(&self->cursor, opening, self->catalogs, self->store) ==
                           CHAIN_STARTED)
            return true;
        if (self->info.kind == CHAIN_SAMPLES) /* which were decoded once */
            history_report_damage(self->store, "a chain");
    }
    self->info.readable = 0;
    return false;
}

bool chain_replay_samples(chain_replay *self, sample_list *samples)
{
    if (self->cursor.next >= self->info.readable)
        return false;
    const Wire__Record *record = peek_stored(self);
    if (record && chain_cursor_read(&self->cursor, record, self->info.offset_us, samples))
        return true;
    history_report_damage(self->store, "a chain");
    return false;
}

bool chain_replay_frames(chain_replay *self, frame_list *frames)
{
    const Wire__Record *record = self->cursor.next < self->info.readable ? peek_stored(self) : NULL;
    size_t first = frames->count;
    error ignored;
    if (!record || !chain_read_frames(self->cursor.reader, record, frames, &ignored))
        return false;
    for (size_t i = first; i < frames->count; i++)
        frames->items[i].time_us += self->info.offset_us;
    self->cursor.next++;
    return true;
}

void chain_replay_free(chain_replay *self)
{
    chain_cursor_free(&self->cursor);
    buffer_free(&self->records);
    arena_free(&self->scratch);
}
