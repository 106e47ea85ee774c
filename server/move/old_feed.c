#include "server/move/old_feed.h"

#include "server/sink/progress.h"
#include "server/store/cluster/chunks.h"
#include "server/stream/feed_files.h"

typedef struct {
    int64_t family;
    char *name;
    sink_progress progress;
    json_t *state;
} moved_sink;

typedef ARRAY(moved_sink) moved_sinks;

typedef struct {
    sql *to;
    moved_sinks *sinks;
    sink_log log;
    head_name head;
    feed_place oldest; /* of the old log */
    feed_place end;    /* of the new one */
} log_copy;

/* Those up to `offset`. One from before the oldest entry stays, and its sink is told of the gap. */
static void move_cursors(log_copy *self, uint64_t offset, size_t chunk_size)
{
    for (size_t i = 0; i < self->sinks->count; i++) {
        feed_place *place = &self->sinks->items[i].progress.cursors[self->log].place;
        if (place->log == self->oldest.log && place->offset >= self->oldest.offset &&
            place->offset <= offset)
            *place = (feed_place){self->end.log, self->end.offset + chunk_size};
    }
}

/* As far as it is whole, like a reader. */
static void copy_file(log_copy *self, const char *folder, const feed_file *file)
{
    buffer entries = {0}, chunk = {0};
    for (uint64_t offset = file->start;
         offset < file->start + file->size && !sql_has_failed(self->to) &&
         feed_file_read(folder, file, offset, &entries);
         offset += entries.size) {
        buffer_clear(&chunk);
        feed_entry entry;
        for (bytes rest = buffer_bytes(&entries); rest.size > 0;) {
            move_cursors(self, offset + entries.size - rest.size, chunk.size);
            if (!feed_take_entry(&rest, &entry))
                break;
            feed_put_entry(&chunk, chunk.size, &entry);
        }
        self->end.offset =
            (uint64_t)chunks_append(self->to, self->head, buffer_bytes(&chunk), file->written_us);
    }
    buffer_free(&entries);
    buffer_free(&chunk);
}

static bool copy_log(log_copy *self, const char *data_folder, const char *name, error *err)
{
    char *folder = text_format("%s/%s", data_folder, name);
    feed_file_list files = {0};
    bool is_listed = feed_files_peek(folder, &files, err);
    if (is_listed && files.count > 0) {
        self->oldest = (feed_place){files.items[0].log, files.items[0].start};
        for (size_t i = 0; i < files.count; i++)
            copy_file(self, folder, &files.items[i]);
        move_cursors(self, UINT64_MAX, 0);
    }
    free(files.items);
    free(folder);
    return is_listed;
}

static void load_sinks(sql *db, moved_sinks *sinks)
{
    sql_row *row = sql_query(db, "SELECT family, name, kept.progress"
                                 " FROM caravan_sinks.progress AS kept");
    while (sql_next(db, row)) {
        moved_sink next = {sql_column_int(row, 0), text_copy(sql_column_text(row, 1))};
        next.state = progress_read(&next.progress, sql_column_text(row, 2));
        array_push(sinks, next);
    }
}

static void save_sink(sql *db, const moved_sink *sink)
{
    char *text = progress_write(&sink->progress, sink->state);
    sql_run(db, "UPDATE caravan_sinks.progress SET progress = ? WHERE family = ? AND name = ?",
            sql_text(text), sql_int(sink->family), sql_text(sink->name));
    free(text);
}

bool old_feed_copy(const char *folder, sql *to, int64_t cluster_id, error *err)
{
    moved_sinks sinks = {0};
    load_sinks(to, &sinks);
    log_copy whole = {to, &sinks, LOG_SAMPLES, HEAD_FEED,
                      .end = {chunks_log_id(cluster_id, HEAD_FEED)}};
    log_copy notes = {to, &sinks, LOG_NOTES, HEAD_NOTES,
                      .end = {chunks_log_id(cluster_id, HEAD_NOTES)}};
    bool ok = copy_log(&whole, folder, "feed", err) && copy_log(&notes, folder, "feed/notes", err);
    for (size_t i = 0; i < sinks.count; i++) {
        if (ok && sinks.items[i].state)
            save_sink(to, &sinks.items[i]);
        json_decref(sinks.items[i].state);
        free(sinks.items[i].name);
    }
    free(sinks.items);
    return ok;
}
