/* Makes room: drops whole chains that were never sent, the oldest of the least valuable lane first.
 * A row that counts them stays in their place.
 */
#include "agent/spool/spool_state.h"

static const Wire__Lane SHED_ORDER[] = {WIRE__LANE__RAW, WIRE__LANE__BULK, WIRE__LANE__BACKLOG,
                                        WIRE__LANE__LIVE, WIRE__LANE__EVENTS};

/* What a row takes in the file besides its body, about. */
enum { ROW_OVERHEAD = 24 };

/* The samples' open chain stays, so that the newest minute does. Raw frames can fill a small spool
 * within one chain. */
static bool may_shed_last_chain(const spool *self, const spool_stream *stream)
{
    return stream->id.epoch != self->settings.epoch || stream->id.lane == WIRE__LANE__RAW ||
           stream->id.lane == WIRE__LANE__EVENTS;
}

/* The first run of unsent chains, with any shed before it, that frees `wanted` bytes or as much as
 * one run can. Gives the bytes. */
static uint64_t find_run(spool *self, const spool_stream *stream, uint64_t wanted, spool_row *run)
{
    spool_row open = {stream->key, .kind = ROW_SHED};
    uint64_t open_bytes = 0, run_bytes = 0;
    sql_row *row = sql_query(
        self->db,
        "SELECT id, count, back, items, kind, length(body) FROM records WHERE id > ? AND id < ?",
        sql_int(row_id(stream->key, MAX(stream->sent, stream->mark))),
        sql_int(row_id(stream->key + 1, 0)));
    while (sql_next(self->db, row)) {
        uint64_t number = row_number(sql_column_int(row, 0));
        bool opens = sql_column_int32(row, 2) == 0;
        row_kind kind = (row_kind)sql_column_int32(row, 4);
        if (opens) {
            *run = open;
            run_bytes = open_bytes;
        }
        if (run_bytes >= wanted || (run_bytes && kind == ROW_KEPT)) {
            sql_end(row);
            return run_bytes;
        }
        if (kind == ROW_KEPT || (!open.count && !opens)) {
            open.count = open.items = 0;
            continue;
        }
        open.chain = open.number = open.count ? open.number : number;
        open.count = number + sql_column_uint(row, 1) - open.number;
        open.items += sql_column_uint(row, 3);
        open_bytes += kind == ROW_SHED ? 0 : ROW_OVERHEAD + sql_column_uint(row, 5);
    }
    if (!may_shed_last_chain(self, stream))
        return run_bytes;
    *run = open;
    return open_bytes;
}

static bool shed_run(spool *self, spool_stream *stream, uint64_t wanted)
{
    spool_row run = {0};
    if (!find_run(self, stream, wanted, &run))
        return false;
    uint64_t last = run.number + run.count - 1;
    sql_run(self->db, "DELETE FROM records WHERE id BETWEEN ? AND ?",
            sql_int(row_id(run.key, run.number)), sql_int(row_id(run.key, last)));
    spool_insert(self, &run);
    stream->cut |= last == stream->last;
    return true;
}

void spool_shed_file(spool *self)
{
    /* A little more than needed, so that it does not happen at each flush. */
    uint64_t target = spool_limit(self) - spool_limit(self) / 64;
    for (size_t order = 0; order < COUNT_OF(SHED_ORDER); order++) {
        for (size_t i = 0; i < self->streams.count; i++) {
            spool_stream *stream = &self->streams.items[i];
            while (stream->id.lane == SHED_ORDER[order] && self->used_bytes > target &&
                   shed_run(self, stream, self->used_bytes - target))
                spool_measure(self);
        }
    }
}

static void unstage(spool *self, spool_row *row)
{
    self->staged_bytes -= sizeof *row + row->body.capacity;
    buffer_free(&row->body);
    row->count = 0;
}

/* Drops what a mark covers, and then sheds up to the first chain that opens below the limit. The
 * chain's start may have been sent or stored: losing its tail leaves that decodable. */
static void shed_staged(spool *self, spool_stream *stream)
{
    spool_row *run = NULL;
    for (spool_row *row = self->rows.items; row < self->rows.items + self->rows.count; row++) {
        if (row->key != stream->key || !row->count)
            continue;
        if (row->number + row->count - 1 <= stream->mark) {
            stream->deleted = MAX(stream->deleted, row->number + row->count - 1);
            unstage(self, row);
        } else if (self->staged_bytes <= STAGED_MAX_BYTES && (!run || row->number == row->chain)) {
            return;
        } else if (row->number <= stream->sent || row->kind == ROW_KEPT) {
            run = NULL;
        } else if (run) {
            run->count += row->count;
            run->items += row->items;
            unstage(self, row);
        } else {
            run = row;
            self->staged_bytes -= run->body.capacity;
            buffer_free(&run->body);
            run->kind = ROW_SHED;
            run->chain = run->number;
        }
    }
    stream->cut |= run != NULL;
}

void spool_shed_memory(spool *self)
{
    for (size_t order = 0; order < COUNT_OF(SHED_ORDER); order++)
        shed_staged(self, own_stream(self, SHED_ORDER[order]));
    size_t kept = 0;
    for (size_t i = 0; i < self->rows.count; i++)
        if (self->rows.items[i].count)
            self->rows.items[kept++] = self->rows.items[i];
    self->rows.count = kept;
}
