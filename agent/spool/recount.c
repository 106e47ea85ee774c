/* After a restore, the server lacks what came since its backup, and cannot know how much that was.
 * So the spool remembers the length of the streams that it has finished with, and when a welcome
 * tells of a new restore, it offers them again. The server counts whatever it lacks of them.
 */
#include "agent/spool/spool_state.h"

/* Of a start's five lanes, about three are used. The server keeps marks for longer than this. */
enum { REMEMBERED_STREAMS = 512 };

static const char RECOUNTED_NOTE[] = "recounted";

void spool_note_delivered(spool *self, const spool_stream *stream)
{
    if (!stream->last)
        return;
    sql_run(self->db, "INSERT INTO delivered VALUES (NULL, ?, ?, ?, NULL)",
            sql_uint(stream->id.epoch), sql_int(stream->id.lane), sql_uint(stream->last));
    sql_run(self->db, "DELETE FROM delivered WHERE id <= last_insert_rowid() - ?",
            sql_int(REMEMBERED_STREAMS));
}

/* By the server's clock, which also dates its backups: the vehicle's may be wrong. */
void spool_date_delivered(spool *self)
{
    if (self->welcomed_us)
        sql_run(self->db, "UPDATE delivered SET before_us = ? WHERE before_us IS NULL",
                sql_int(self->welcomed_us));
}

static doubted_stream *find_doubted(const spool *self, stream_id id)
{
    for (size_t i = 0; i < self->doubted.count; i++)
        if (stream_equal(self->doubted.items[i].id, id))
            return &self->doubted.items[i];
    return NULL;
}

uint64_t spool_doubted_through(const spool *self, stream_id id)
{
    const doubted_stream *found = find_doubted(self, id);
    return found ? found->through : 0;
}

/* Until then, each start of the agent begins the recount anew. */
static void end_if_settled(spool *self)
{
    if (!self->doubted.count)
        spool_set_number(self, RECOUNTED_NOTE, self->restored_us);
}

void spool_settle_doubt(spool *self, stream_id id, uint64_t mark)
{
    doubted_stream *found = find_doubted(self, id);
    if (!found || mark < found->through)
        return;
    *found = self->doubted.items[--self->doubted.count];
    end_if_settled(self);
}

static void doubt(spool *self, stream_id id, uint64_t mark, uint64_t last, exchange *sender)
{
    doubted_stream *found = find_doubted(self, id);
    if (found)
        found->through = MAX(found->through, mark);
    else
        array_push(&self->doubted, (doubted_stream){id, mark});
    exchange_rewind(sender, id, last);
}

static bool doubt_delivered(spool *self, int64_t since_us, exchange *sender)
{
    sql_row *row = sql_query(self->db,
                             "SELECT epoch, lane, last FROM delivered"
                             " WHERE before_us IS NULL OR before_us >= ? ORDER BY id",
                             sql_int(since_us));
    while (sql_next(self->db, row)) {
        stream_id id = {sql_column_uint(row, 0), (Wire__Lane)sql_column_int32(row, 1)};
        uint64_t last = sql_column_uint(row, 2);
        if ((unsigned)id.lane < OWN_LANES && last >= 1 && last <= RECORD_MAX_NUMBER)
            doubt(self, id, last, last, sender);
    }
    error failure;
    if (sql_check(self->db, &failure))
        return true;
    spool_recover(self, &failure);
    return false;
}

bool spool_take_welcome(spool *self, const Wire__Reply *reply, exchange *sender)
{
    self->welcomed_us = (int64_t)reply->time_us;
    int64_t restored_us = (int64_t)reply->welcome->restored_us;
    if (!restored_us || restored_us == self->restored_us ||
        restored_us == spool_read_number(self, RECOUNTED_NOTE) || !self->db ||
        !doubt_delivered(self, (int64_t)reply->welcome->copied_us, sender))
        return false;
    self->restored_us = restored_us;
    for (size_t i = 0; i < self->streams.count; i++) {
        const spool_stream *stream = &self->streams.items[i];
        if (stream->mark)
            doubt(self, stream->id, stream->mark, stream->last, sender);
    }
    end_if_settled(self);
    return true;
}
