#include "agent/clock/boots.h"

#include "agent/record/notices.h"

/* Two notes, since only the small one changes with each commit. */
static const char LATEST[] = "boot", EARLIER[] = "earlier boots";
enum { MAX_NOTE_SIZE = 100000 }; /* about 4,000 boots; the server estimates any beyond */

/* The latest mappings, newest first. */
static const char MAPPED[] = "mapped boots";
enum { REMEMBERED_MAPPINGS = 32 };

typedef struct {
    uint64_t boot, end_us, system_offset_us;
} unmapped_boot;

static bool take_boot(bytes *rest, unmapped_boot *item)
{
    return bytes_take_varint(rest, &item->boot) && bytes_take_varint(rest, &item->end_us) &&
           bytes_take_varint(rest, &item->system_offset_us);
}

void boots_note(spool *store, uint64_t boot, int64_t now_us, int64_t system_offset_us)
{
    buffer note = {0}, earlier = {0};
    spool_read_note(store, LATEST, &note);
    bytes rest = buffer_bytes(&note);
    unmapped_boot latest;
    if (take_boot(&rest, &latest) && latest.boot != boot) {
        spool_read_note(store, EARLIER, &earlier);
        if (earlier.size < MAX_NOTE_SIZE)
            buffer_append(&earlier, note.data, note.size);
        spool_set_note(store, EARLIER, buffer_bytes(&earlier));
    }
    buffer_clear(&note);
    buffer_append_varint(&note, boot);
    buffer_append_varint(&note, (uint64_t)now_us);
    buffer_append_varint(&note, (uint64_t)system_offset_us);
    spool_set_note(store, LATEST, buffer_bytes(&note));
    buffer_free(&note);
    buffer_free(&earlier);
}

typedef struct {
    uint64_t boot, offset_us, estimated;
} mapping;

static bool take_mapping(bytes *rest, mapping *item)
{
    return bytes_take_varint(rest, &item->boot) && bytes_take_varint(rest, &item->offset_us) &&
           bytes_take_varint(rest, &item->estimated);
}

static void remember(spool *store, mapping item)
{
    buffer before = {0}, note = {0};
    spool_read_note(store, MAPPED, &before);
    bytes rest = buffer_bytes(&before);
    int count = 0;
    do {
        buffer_append_varint(&note, item.boot);
        buffer_append_varint(&note, item.offset_us);
        buffer_append_varint(&note, item.estimated);
    } while (++count < REMEMBERED_MAPPINGS && take_mapping(&rest, &item));
    spool_set_note(store, MAPPED, buffer_bytes(&note));
    buffer_free(&note);
    buffer_free(&before);
}

void boots_repeat(spool *store)
{
    buffer note = {0};
    spool_read_note(store, MAPPED, &note);
    bytes rest = buffer_bytes(&note);
    for (mapping item; take_mapping(&rest, &item);)
        notice_clock(store, item.boot, (int64_t)item.offset_us, item.estimated);
    buffer_free(&note);
}

void boots_map(spool *store, uint64_t boot, int64_t offset_us)
{
    ARRAY(unmapped_boot) boots = {0};
    buffer note = {0};
    const char *names[] = {EARLIER, LATEST};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        spool_read_note(store, names[i], &note);
        bytes rest = buffer_bytes(&note);
        for (unmapped_boot item; take_boot(&rest, &item);)
            array_push(&boots, item);
        if (note.size)
            spool_set_note(store, names[i], (bytes){0});
    }
    while (boots.count) {
        const unmapped_boot *item = &boots.items[--boots.count];
        bool estimated = item->boot != boot;
        if (estimated) {
            offset_us -= (int64_t)item->end_us;
            if (item->system_offset_us)
                offset_us = MIN(offset_us, (int64_t)item->system_offset_us);
        }
        notice_clock(store, item->boot, offset_us, estimated);
        remember(store, (mapping){item->boot, (uint64_t)offset_us, estimated});
    }
    buffer_free(&note);
    free(boots.items);
}
