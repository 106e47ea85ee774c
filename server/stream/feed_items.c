/* A run is its catalog's hash, then for each sample these varints: the signal, with flags below it;
 * the step in time, zigzagged; the sender, where flagged; an outlier's flaw; and the raw value,
 * zigzagged. A note is varints of its id and its two times, then its body.
 */
#include "server/stream/feed_items.h"

enum { STANDING_SHIFT = 2, HAS_SENDER = 1 << 4, SIGNAL_SHIFT = 5, TWO_BITS = 3 };
enum { SAMPLE_MAX_VARINTS = 5 };

void feed_write_run(sample_run *run, const content_hash *catalog, buffer *payload)
{
    *run = (sample_run){.catalog = *catalog};
    buffer_clear(payload);
    buffer_append(payload, catalog->data, HASH_SIZE);
}

void feed_write_sample(sample_run *run, const sample *item, sample_standing standing,
                       buffer *payload)
{
    bool has_sender = item->sender != SENDER_NONE;
    size_t room = SAMPLE_MAX_VARINTS * (size_t)VARINT_MAX_SIZE + 1;
    payload->data = array_grow(payload->data, &payload->capacity, payload->size + room, 1);
    uint8_t *at = payload->data + payload->size;
    at = varint_put(at, (uint64_t)item->signal << SIGNAL_SHIFT | (has_sender ? HAS_SENDER : 0) |
                            standing << STANDING_SHIFT | item->quality);
    at = varint_put(at, zigzag(item->time_us - run->time_us));
    if (has_sender)
        at = varint_put(at, item->sender);
    if (item->quality == QUALITY_OUTLIER)
        at = varint_put(at, item->flaw);
    at = varint_put(at, zigzag((int64_t)item->raw));
    *at = 0; /* as every buffer ends */
    payload->size = (size_t)(at - payload->data);
    run->time_us = item->time_us;
}

bool feed_take_run(bytes *payload, sample_run *run)
{
    bytes hash;
    run->time_us = 0;
    return bytes_take(payload, HASH_SIZE, &hash) && hash_from(hash, &run->catalog);
}

bool feed_take_sample(bytes *payload, sample_run *run, sample *item, sample_standing *standing)
{
    uint64_t head, step, sender = SENDER_NONE, flaw = FLAW_NONE, raw;
    if (!bytes_take_varint(payload, &head) || !bytes_take_varint(payload, &step) ||
        ((head & HAS_SENDER) && !bytes_take_varint(payload, &sender)) ||
        ((head & TWO_BITS) == QUALITY_OUTLIER && !bytes_take_varint(payload, &flaw)) ||
        flaw > FLAW_STUCK || !bytes_take_varint(payload, &raw))
        return false;
    run->time_us = (int64_t)((uint64_t)run->time_us + (uint64_t)unzigzag(step));
    *item = (sample){.time_us = run->time_us,
                     .raw = (uint64_t)unzigzag(raw),
                     .signal = (uint32_t)(head >> SIGNAL_SHIFT),
                     .sender = (uint16_t)sender,
                     .quality = head & TWO_BITS,
                     .flaw = (uint8_t)flaw};
    *standing = (sample_standing)(head >> STANDING_SHIFT & TWO_BITS);
    return true;
}

void feed_write_note(const feed_note *note, buffer *payload)
{
    buffer_clear(payload);
    buffer_append_varint(payload, note->id);
    buffer_append_varint(payload, zigzag(note->time_us));
    buffer_append_varint(payload, zigzag(note->to_us));
    buffer_append_varint(payload, (uint64_t)note->retractions << 1 | note->is_retracted);
    buffer_append(payload, note->body.data, note->body.size);
}

bool feed_take_note(bytes payload, feed_note *note)
{
    uint64_t time, to, standing;
    if (!bytes_take_varint(&payload, &note->id) || !bytes_take_varint(&payload, &time) ||
        !bytes_take_varint(&payload, &to) || !bytes_take_varint(&payload, &standing))
        return false;
    note->time_us = unzigzag(time);
    note->to_us = unzigzag(to);
    note->retractions = (uint32_t)(standing >> 1);
    note->is_retracted = standing & 1;
    note->body = payload;
    return true;
}
