/* The spool as the exchange sees it: records to send, and marks that free them. */
#include "agent/spool/spool_state.h"

#include "common/record/message.h"

enum { MIN_LEASE = 4, MAX_LEASE = 256 };

static spool_stream *find_stream(const spool *self, stream_id id)
{
    for (size_t i = self->streams.count; i-- > 0;)
        if (stream_equal(self->streams.items[i].id, id))
            return &self->streams.items[i];
    return NULL;
}

static uint64_t append_absent(const spool_stream *stream, uint64_t number, uint64_t last,
                              Wire__Absent__Reason reason, uint64_t items, buffer *out)
{
    Wire__Absent absent = WIRE__ABSENT__INIT;
    absent.count = last - number + 1;
    absent.reason = reason;
    absent.items = items;
    Wire__Record record = WIRE__RECORD__INIT;
    record.number = number;
    record.lane = stream->id.lane;
    record.body_case = WIRE__RECORD__BODY_ABSENT;
    record.absent = &absent;
    message_append(&record.base, out);
    return last;
}

static uint64_t append_row(const spool_stream *stream, const spool_row *row, bytes body,
                           uint64_t number, buffer *out)
{
    if (row->kind == ROW_SHED)
        return append_absent(stream, number, row->number + row->count - 1,
                             WIRE__ABSENT__REASON__SHED, number == row->number ? row->items : 0,
                             out);
    buffer_append(out, body.data, body.size);
    return number;
}

/* Each gives the last number that it appended a record for, or 0. Else it lowers `*next` to the
 * first one that it has after `number`. */
static uint64_t load_staged(const spool *self, const spool_stream *stream, uint64_t number,
                            uint64_t *next, buffer *out)
{
    for (const spool_row *row = self->rows.items; row < self->rows.items + self->rows.count;
         row++) {
        if (row->key != stream->key || row->number + row->count <= number)
            continue;
        if (row->number <= number)
            return append_row(stream, row, buffer_bytes(&row->body), number, out);
        *next = MIN(*next, row->number);
        break;
    }
    return 0;
}

static uint64_t load_stored(spool *self, const spool_stream *stream, uint64_t number,
                            uint64_t *next, buffer *out)
{
    sql_value wanted = sql_int(row_id(stream->key, number));
    sql_row *found = sql_query(self->db,
                               "SELECT id, count, items, kind, crc, body FROM records"
                               " WHERE id > ? AND id <= ? ORDER BY id DESC LIMIT 1",
                               sql_int(row_id(stream->key, 0)), wanted);
    uint64_t last = 0;
    if (sql_next(self->db, found)) {
        int64_t id = sql_column_int(found, 0);
        spool_row row = {.number = row_number(id),
                         .count = sql_column_uint(found, 1),
                         .items = sql_column_uint(found, 2),
                         .kind = (row_kind)sql_column_int32(found, 3)};
        bytes body = sql_column_bytes(found, 5);
        bool whole = spool_checksum(id, body) == sql_column_uint(found, 4) &&
                     row.count <= stream->last - row.number + 1 &&
                     (row.kind == ROW_SHED ? body.size == 0 : row.count == 1);
        if (whole && number - row.number < row.count)
            last = append_row(stream, &row, body, number, out);
        sql_end(found);
    }
    if (!last) {
        int64_t after = sql_run(self->db, "SELECT min(id) FROM records WHERE id > ? AND id < ?",
                                wanted, sql_int(row_id(stream->key + 1, 0)));
        *next = after ? MIN(*next, row_number(after)) : *next;
    }
    return last;
}

/* What may have been sent is never shed, so the file must know before it goes. If it cannot be
 * told, the record goes all the same: a spool that cannot be written must still drain. */
static void release(spool *self, stream_id id, uint64_t last)
{
    spool_stream *stream = find_stream(self, id);
    stream->sent = MAX(stream->sent, last);
    if (last <= stream->released)
        return;
    int64_t share = self->settings.max_size / 64 / RECORD_MAX_SIZE;
    stream->released = last + (uint64_t)CLAMP(share, MIN_LEASE, MAX_LEASE);
    stream->changed = true;
    if (self->failing || !self->db)
        return;
    sql_run(self->db, "UPDATE streams SET released = ? WHERE key = ?", sql_uint(stream->released),
            sql_int(stream->key));
    error failure;
    if (!sql_check(self->db, &failure))
        spool_recover(self, &failure);
}

/* Of a stream that is finished, only its length is left. */
static uint64_t load_finished(const spool *self, stream_id id, uint64_t number, buffer *out)
{
    uint64_t last = spool_doubted_through(self, id);
    if (number > last)
        return 0;
    return append_absent(&(spool_stream){.id = id}, number, last, WIRE__ABSENT__REASON__DELIVERED,
                         0, out);
}

static uint64_t load(void *context, stream_id id, uint64_t number, buffer *out)
{
    spool *self = context;
    spool_stream *stream = find_stream(self, id);
    if (!stream)
        return load_finished(self, id, number, out);
    uint64_t next = stream->last + 1, last = load_staged(self, stream, number, &next, out);
    if (!last) {
        error failure;
        if (!self->db)
            return 0;
        last = load_stored(self, stream, number, &next, out);
        if (!sql_check(self->db, &failure)) {
            spool_recover(self, &failure);
            return 0;
        }
    }
    if (!last && number <= stream->deleted) {
        last = append_absent(stream, number, MIN(next - 1, stream->deleted),
                             WIRE__ABSENT__REASON__DELIVERED, 0, out);
    } else if (!last) {
        self->errors++;
        last = append_absent(stream, number, next - 1, WIRE__ABSENT__REASON__DAMAGED, 0, out);
    }
    release(self, id, last);
    return last;
}

static void marked(void *context, stream_id id, uint64_t through)
{
    spool_settle_doubt(context, id, through);
    spool_stream *stream = find_stream(context, id);
    if (!stream)
        return;
    stream->mark = through;
    stream->sent = MAX(stream->sent, through);
    stream->changed = true;
}

record_store spool_store(spool *self)
{
    return (record_store){load, marked, self};
}
