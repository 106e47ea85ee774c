#include "agent/record/notices.h"

#include "common/record/item.h"
#include "common/record/limits.h"
#include "common/record/message.h"

#include <string.h>

enum { EVENT_TEXT_ROOM = 640 }; /* for the values; the type and the names are our own */

static void stage(spool *store, Wire__Record *record, uint32_t items, bool kept)
{
    record->number = spool_next_number(store, record->lane);
    buffer encoded = {0};
    message_append(&record->base, &encoded);
    spool_add(store,
              &(written_record){record->lane, record->number, record->number, items,
                                buffer_bytes(&encoded)},
              kept);
    buffer_free(&encoded);
}

static Wire__Record notice(Wire__Record__BodyCase body, int64_t time_us, time_base base)
{
    Wire__Record record = WIRE__RECORD__INIT;
    record.lane = WIRE__LANE__EVENTS;
    record.body_case = body;
    record.time_us = time_us + base.offset_us;
    record.boot = base.boot;
    return record;
}

/* Never within a UTF-8 character. */
static size_t cut_length(const char *text, size_t room)
{
    size_t length = strnlen(text, room);
    while (length && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    return length;
}

void notice_event(spool *store, const vehicle_event *event, time_base base)
{
    Wire__Event__Field fields[EVENT_MAX_FIELDS], *pointers[EVENT_MAX_FIELDS];
    size_t count = 0;
    for (size_t room = EVENT_TEXT_ROOM; count < EVENT_MAX_FIELDS && event->fields[count].name;
         count++) {
        const event_field *field = &event->fields[count];
        size_t length = cut_length(field->value, room);
        room -= length;
        wire__event__field__init(pointers[count] = &fields[count]);
        fields[count].name = (char *)field->name;
        fields[count].value = text_copy_n(field->value, length);
    }
    Wire__Event body = WIRE__EVENT__INIT;
    body.type = (char *)event->type;
    body.fields = pointers;
    body.n_fields = count;
    Wire__Record record = notice(WIRE__RECORD__BODY_EVENT, event->time_us, base);
    record.event = &body;
    stage(store, &record, 1, false);
    while (count)
        free(fields[--count].value);
}

void notice_health(spool *store, Wire__Health *health, int64_t time_us, time_base base)
{
    Wire__Record record = notice(WIRE__RECORD__BODY_HEALTH, time_us, base);
    record.health = health;
    stage(store, &record, 0, false);
}

void notice_clock(spool *store, uint64_t boot, int64_t offset_us, bool estimated)
{
    Wire__Clock body = WIRE__CLOCK__INIT;
    body.boot = boot;
    body.offset_us = offset_us;
    body.estimated = estimated;
    Wire__Record record = notice(WIRE__RECORD__BODY_CLOCK, 0, (time_base){0});
    record.clock = &body;
    stage(store, &record, 0, true);
}

void notice_catalog(spool *store, const content_hash *hash, bytes item)
{
    for (uint32_t offset = 0; offset < item.size; offset += PIECE_MAX_DATA) {
        Wire__Piece piece = item_piece(hash, item, offset);
        Wire__Record record = notice(WIRE__RECORD__BODY_CATALOG_PIECE, 0, (time_base){0});
        record.catalog_piece = &piece;
        stage(store, &record, 0, true);
    }
}

void notice_end(spool *store, Wire__Lane lane)
{
    Wire__Record record = WIRE__RECORD__INIT;
    record.lane = lane;
    stage(store, &record, 0, false);
}
