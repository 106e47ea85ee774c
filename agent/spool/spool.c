#include "agent/spool/spool_state.h"

#include "common/base/log.h"

#include <string.h>
#include <unistd.h>

enum { MAX_INCIDENTS = 16, COMMITS_TO_RETRY_SIZE = 1000 };

void spool_report(spool *self, const char *type, const char *detail)
{
    log_warning("%s", detail);
    if (self->incidents.count < MAX_INCIDENTS)
        array_push(&self->incidents, (incident){type, text_copy(detail)});
}

spool_incident spool_take_incident(spool *self)
{
    if (!self->incidents.count)
        return (spool_incident){0};
    incident first = self->incidents.items[0];
    memmove(self->incidents.items, self->incidents.items + 1,
            --self->incidents.count * sizeof first);
    free(self->told_detail);
    self->told_detail = first.detail;
    return (spool_incident){first.type, first.detail};
}

static void clear_staged(spool *self)
{
    while (self->rows.count)
        buffer_free(&self->rows.items[--self->rows.count].body);
    for (size_t i = 0; i < self->notes.count; i++)
        self->notes.items[i].is_staged = false;
    self->staged_bytes = 0;
}

static void spool_free(spool *self)
{
    sql_close(self->db);
    if (self->lock >= 0)
        close(self->lock);
    clear_staged(self);
    while (spool_take_incident(self).type)
        continue;
    for (size_t i = 0; i < self->catalogs.count; i++)
        buffer_free(&self->catalogs.items[i].item);
    for (size_t i = 0; i < self->notes.count; i++) {
        free(self->notes.items[i].name);
        buffer_free(&self->notes.items[i].value);
    }
    free(self->told_detail);
    free(self->doubted.items);
    free(self->incidents.items);
    free(self->catalogs.items);
    free(self->notes.items);
    free(self->rows.items);
    free(self->streams.items);
    free((char *)self->settings.path);
    free((char *)self->settings.vehicle);
    free(self);
}

static void go_on_from_memory(spool *self, const error *failure)
{
    char *detail = text_format("%s; going on from memory", failure->text);
    spool_report(self, "spool_failed", detail);
    free(detail);
    self->failing = true;
}

spool *spool_open(const spool_settings *settings, error *err)
{
    spool *self = memory_new(1, sizeof *self);
    self->settings = *settings;
    self->settings.path = text_copy(settings->path);
    self->settings.vehicle = text_copy(settings->vehicle);
    self->lock = -1;
    for (Wire__Lane lane = 0; lane < (Wire__Lane)OWN_LANES; lane++)
        array_push(&self->streams, (spool_stream){lane + 1, {settings->epoch, lane}});
    if (spool_attach(self, err))
        return self;
    if (!self->disk_refuses) {
        spool_free(self);
        return NULL;
    }
    self->errors++;
    go_on_from_memory(self, err);
    return self;
}

void spool_close(spool *self)
{
    if (!self)
        return;
    self->settings.epoch = 0; /* it is over, so its last chains are whole */
    for (size_t i = 0; i < self->streams.count; i++) {
        spool_stream *stream = &self->streams.items[i];
        stream->released = stream->sent;
        stream->changed |= stream->last > 0;
    }
    spool_commit(self, NULL);
    spool_free(self);
}

void spool_add(spool *self, const written_record *record, bool kept)
{
    spool_stream *stream = own_stream(self, record->lane);
    stream->changed |= stream->last == 0;
    stream->last = record->number;
    spool_row row = {stream->key,   record->number, 1,
                     record->chain, record->items,  kept ? ROW_KEPT : ROW_RECORD};
    buffer_append(&row.body, record->encoded.data, record->encoded.size);
    array_push(&self->rows, row);
    self->staged_bytes += sizeof row + row.body.capacity;
}

uint64_t spool_next_number(const spool *self, Wire__Lane lane)
{
    return own_stream(self, lane)->last + 1;
}

bool spool_take_cut(spool *self, Wire__Lane lane)
{
    bool cut = own_stream(self, lane)->cut;
    own_stream(self, lane)->cut = false;
    return cut;
}

void spool_insert(spool *self, const spool_row *row)
{
    int64_t id = row_id(row->key, row->number);
    bytes body = buffer_bytes(&row->body);
    sql_run(self->db, "REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", sql_int(id),
            sql_uint(row->count), sql_uint(row->number - row->chain), sql_uint(row->items),
            sql_int(row->kind), sql_int(spool_checksum(id, body)), sql_blob(body));
}

static bool is_finished(const spool *self, const spool_stream *stream)
{
    return stream->id.epoch != self->settings.epoch && stream->mark == stream->last;
}

/* The last number of the last whole chain that the mark covers. */
static uint64_t deletable(spool *self, const spool_stream *stream)
{
    if (stream->mark == stream->last &&
        (is_finished(self, stream) || stream->id.lane == WIRE__LANE__EVENTS))
        return stream->mark;
    int64_t opening =
        sql_run(self->db,
                "SELECT id - back FROM records WHERE id > ? AND id <= ?"
                " ORDER BY id DESC LIMIT 1",
                sql_int(row_id(stream->key, 0)), sql_int(row_id(stream->key, stream->mark + 1)));
    return opening ? row_number(opening) - 1 : 0;
}

static void write_stream(spool *self, spool_stream *stream)
{
    uint64_t through = deletable(self, stream);
    sql_run(self->db, "DELETE FROM records WHERE id > ? AND id <= ?",
            sql_int(row_id(stream->key, 0)), sql_int(row_id(stream->key, through)));
    stream->deleted = MAX(stream->deleted, through);
    if (is_finished(self, stream)) {
        sql_run(self->db, "DELETE FROM streams WHERE key = ?", sql_int(stream->key));
        spool_note_delivered(self, stream);
    } else if (stream->last) {
        sql_run(self->db, "REPLACE INTO streams VALUES (?, ?, ?, ?, ?)", sql_int(stream->key),
                sql_uint(stream->id.epoch), sql_int(stream->id.lane), sql_uint(stream->mark),
                sql_uint(stream->released));
    }
}

static void write_catalogs(spool *self, uint64_t epoch, bool prune)
{
    for (size_t i = self->saved_catalogs; i < self->catalogs.count; i++) {
        const staged_catalog *used = &self->catalogs.items[i];
        sql_run(self->db, "INSERT OR IGNORE INTO catalogs VALUES (?, ?)",
                sql_blob(hash_view(&used->hash)), sql_blob(buffer_bytes(&used->item)));
        sql_run(self->db, "INSERT OR IGNORE INTO uses VALUES (?, ?)", sql_uint(epoch),
                sql_blob(hash_view(&used->hash)));
    }
    if (prune) {
        sql_run(self->db,
                "DELETE FROM uses WHERE epoch != ? AND epoch NOT IN (SELECT epoch FROM streams)",
                sql_uint(self->settings.epoch));
        sql_run(self->db, "DELETE FROM catalogs WHERE hash NOT IN (SELECT hash FROM uses)");
    }
    if (prune || self->saved_catalogs < self->catalogs.count)
        self->catalog_bytes =
            (uint64_t)sql_run(self->db, "SELECT total(length(item)) FROM catalogs");
}

static bool write_staged(spool *self, error *err)
{
    sql_begin(self->db);
    for (size_t i = 0; i < self->rows.count; i++)
        spool_insert(self, &self->rows.items[i]);
    for (size_t i = 0; i < self->notes.count; i++) {
        const spool_note *note = &self->notes.items[i];
        if (!note->is_staged)
            continue;
        if (note->value.size)
            sql_run(self->db, "REPLACE INTO notes VALUES (?, ?)", sql_text(note->name),
                    sql_blob(buffer_bytes(&note->value)));
        else
            sql_run(self->db, "DELETE FROM notes WHERE name = ?", sql_text(note->name));
    }
    spool_date_delivered(self);
    bool any_finished = false;
    for (size_t i = 0; i < self->streams.count; i++) {
        spool_stream *stream = &self->streams.items[i];
        if (stream->changed)
            write_stream(self, stream);
        any_finished |= stream->changed && is_finished(self, stream);
    }
    write_catalogs(self, own_stream(self, WIRE__LANE__EVENTS)->id.epoch, any_finished);
    spool_measure(self);
    if (!self->settings.never_shed && self->used_bytes > spool_limit(self))
        spool_shed_file(self);
    return sql_commit(self->db, err);
}

static void take_success(spool *self)
{
    if (self->failing)
        spool_report(self, "spool_recovered", "the spool can be written again");
    self->failing = false;
    self->welcomed_us = 0;
    clear_staged(self);
    self->saved_catalogs = self->catalogs.count;
    if (++self->commits_since_full == COMMITS_TO_RETRY_SIZE)
        self->disk_limit = 0;
    size_t kept = 0;
    for (size_t i = 0; i < self->streams.count; i++) {
        spool_stream *stream = &self->streams.items[i];
        bool gone = stream->changed && is_finished(self, stream);
        stream->changed = false;
        if (!gone || i >= self->streams.count - OWN_LANES)
            self->streams.items[kept++] = *stream;
    }
    self->streams.count = kept;
}

static void take_failure(spool *self, const error *failure)
{
    if (self->db && sql_last_status(self->db) == SQLITE_FULL) {
        /* The disk is full before the spool is: live within the pages that the file has. */
        sqlite3_wal_checkpoint(sql_handle(self->db), NULL);
        self->disk_limit = MAX(self->used_bytes, self->staged_bytes + 1) - self->staged_bytes;
        self->commits_since_full = 0;
    }
    size_t reported = self->incidents.count;
    spool_recover(self, failure);
    if (!self->failing && reported == self->incidents.count)
        go_on_from_memory(self, failure);
    if (!self->settings.never_shed)
        spool_shed_memory(self);
}

static bool has_staged(const spool *self)
{
    bool any = self->rows.count || self->saved_catalogs < self->catalogs.count;
    for (size_t i = 0; i < self->notes.count; i++)
        any |= self->notes.items[i].is_staged;
    for (size_t i = 0; i < self->streams.count; i++)
        any |= self->streams.items[i].changed;
    return any;
}

bool spool_recall(spool *self)
{
    error failure;
    if (!self->knows_streams && !self->has_tried_file && !spool_attach(self, &failure))
        self->has_tried_file = true;
    return self->knows_streams;
}

void spool_commit(spool *self, exchange *sender)
{
    error failure = {"it cannot be opened"};
    bool may_try = !self->has_tried_file;
    self->has_tried_file = false;
    if (has_staged(self)) {
        if (may_try && spool_attach(self, &failure) && write_staged(self, &failure))
            take_success(self);
        else
            take_failure(self, &failure);
    }
    for (size_t i = 0; sender && i < self->streams.count; i++) {
        const spool_stream *stream = &self->streams.items[i];
        exchange_offer(sender, stream->id, stream->mark, stream->last);
    }
}

spool_status spool_get_status(const spool *self)
{
    const spool_stream *live = own_stream(self, WIRE__LANE__LIVE);
    spool_status status = {.bytes = self->used_bytes,
                           .staged_bytes = self->staged_bytes,
                           .errors = self->errors,
                           .events_mark = own_stream(self, WIRE__LANE__EVENTS)->mark,
                           .live_waiting = live->last - live->sent,
                           .failing = self->failing};
    for (size_t i = 0; i < self->streams.count; i++) {
        const spool_stream *stream = &self->streams.items[i];
        status.records += stream->last - stream->mark;
        if (stream->id.lane == WIRE__LANE__EVENTS || stream->id.lane == WIRE__LANE__LIVE)
            status.records_urgent += stream->last - stream->mark;
    }
    return status;
}

bool spool_is_full(const spool *self)
{
    return self->used_bytes + self->staged_bytes > spool_limit(self) ||
           (self->failing && self->staged_bytes > STAGED_MAX_BYTES);
}

bool spool_is_nearly_full(const spool *self)
{
    return self->used_bytes + self->staged_bytes > spool_limit(self) / 2;
}
