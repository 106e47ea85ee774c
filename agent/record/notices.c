#include "agent/record/notices.h"

#include "common/record/event_record.h"
#include "common/record/item.h"
#include "common/record/limits.h"
#include "common/record/message.h"

/* Frees `encoded`. */
static void add_encoded(spool *store, const Wire__Record *record, buffer *encoded, uint32_t items,
                        bool kept)
{
    spool_add(store,
              &(written_record){record->lane, record->number, record->number, items,
                                buffer_bytes(encoded)},
              kept);
    buffer_free(encoded);
}

static void stage(spool *store, Wire__Record *record, bool kept)
{
    record->number = spool_next_number(store, record->lane);
    buffer encoded = {0};
    message_append(&record->base, &encoded);
    add_encoded(store, record, &encoded, 0, kept);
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

void notice_event(spool *store, const vehicle_event *event, time_base base)
{
    Wire__Record head = notice(WIRE__RECORD__BODY_EVENT, event->time_us, base);
    head.number = spool_next_number(store, head.lane);
    buffer encoded = {0};
    event_record_append(head, event, &encoded);
    add_encoded(store, &head, &encoded, 1, false);
}

void notice_health(spool *store, Wire__Health *health, int64_t time_us, time_base base)
{
    Wire__Record record = notice(WIRE__RECORD__BODY_HEALTH, time_us, base);
    record.health = health;
    stage(store, &record, false);
}

void notice_clock(spool *store, uint64_t boot, int64_t offset_us, bool estimated)
{
    Wire__Clock body = WIRE__CLOCK__INIT;
    body.boot = boot;
    body.offset_us = offset_us;
    body.estimated = estimated;
    Wire__Record record = notice(WIRE__RECORD__BODY_CLOCK, 0, (time_base){0});
    record.clock = &body;
    stage(store, &record, true);
}

void notice_catalog(spool *store, const content_hash *hash, bytes item)
{
    for (uint32_t offset = 0; offset < item.size; offset += PIECE_MAX_DATA) {
        Wire__Piece piece = item_piece(hash, item, offset);
        Wire__Record record = notice(WIRE__RECORD__BODY_CATALOG_PIECE, 0, (time_base){0});
        record.catalog_piece = &piece;
        stage(store, &record, true);
    }
}

void notice_end(spool *store, Wire__Lane lane)
{
    Wire__Record record = WIRE__RECORD__INIT;
    record.lane = lane;
    stage(store, &record, false);
}
