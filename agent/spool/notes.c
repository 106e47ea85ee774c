/* What the spool keeps besides records: catalogs and notes. */
#include "agent/spool/spool_state.h"

#include <string.h>

/* Reads the first column of one row, if there is one. */
static void read_blob(spool *self, sql_row *row, buffer *value)
{
    if (sql_next(self->db, row)) {
        bytes found = sql_column_bytes(row, 0);
        buffer_append(value, found.data, found.size);
        sql_end(row);
    }
    error failure;
    if (!sql_check(self->db, &failure))
        spool_recover(self, &failure);
}

static const staged_catalog *own_catalog(const spool *self, const content_hash *hash)
{
    for (size_t i = 0; i < self->catalogs.count; i++)
        if (hash_equal(&self->catalogs.items[i].hash, hash))
            return &self->catalogs.items[i];
    return NULL;
}

void spool_use_catalog(spool *self, const catalog *used)
{
    if (own_catalog(self, &used->hash))
        return;
    staged_catalog staged = {used->hash};
    buffer_append(&staged.item, used->item.data, used->item.size);
    array_push(&self->catalogs, staged);
}

void spool_list_catalogs(spool *self, hash_list *hashes)
{
    for (size_t i = 0; i < self->catalogs.count; i++)
        array_push(hashes, self->catalogs.items[i].hash);
    if (!self->db)
        return;
    sql_row *row = sql_query(self->db, "SELECT hash FROM catalogs");
    for (content_hash hash; sql_next(self->db, row);)
        if (hash_from(sql_column_bytes(row, 0), &hash) && !own_catalog(self, &hash))
            array_push(hashes, hash);
}

bool spool_read_catalog(spool *self, const content_hash *hash, buffer *item)
{
    buffer_clear(item);
    const staged_catalog *own = own_catalog(self, hash);
    if (own)
        buffer_append(item, own->item.data, own->item.size);
    else if (self->db)
        read_blob(self,
                  sql_query(self->db, "SELECT item FROM catalogs WHERE hash = ?",
                            sql_blob(hash_view(hash))),
                  item);
    content_hash found = hash_bytes(buffer_bytes(item));
    return hash_equal(&found, hash);
}

static spool_note *find_note(const spool *self, const char *name)
{
    for (size_t i = 0; i < self->notes.count; i++)
        if (strcmp(self->notes.items[i].name, name) == 0)
            return &self->notes.items[i];
    return NULL;
}

static spool_note *open_note(spool *self, const char *name)
{
    if (!find_note(self, name))
        array_push(&self->notes, (spool_note){text_copy(name)});
    return find_note(self, name);
}

void spool_load_notes(spool *self)
{
    for (size_t i = 0; i < self->notes.count; i++)
        if (!self->notes.items[i].is_staged)
            buffer_clear(&self->notes.items[i].value);
    sql_row *row = sql_query(self->db, "SELECT name, value FROM notes");
    while (sql_next(self->db, row)) {
        spool_note *note = open_note(self, sql_column_text(row, 0));
        bytes value = sql_column_bytes(row, 1);
        if (!note->is_staged)
            buffer_append(&note->value, value.data, value.size);
    }
}

void spool_set_note(spool *self, const char *name, bytes value)
{
    spool_note *note = open_note(self, name);
    note->is_staged = true;
    buffer_clear(&note->value);
    buffer_append(&note->value, value.data, value.size);
}

void spool_read_note(spool *self, const char *name, buffer *value)
{
    buffer_clear(value);
    const spool_note *note = find_note(self, name);
    if (note)
        buffer_append(value, note->value.data, note->value.size);
}

void spool_set_number(spool *self, const char *name, int64_t value)
{
    buffer coded = {0};
    if (value)
        buffer_append_varint(&coded, zigzag(value));
    spool_set_note(self, name, buffer_bytes(&coded));
    buffer_free(&coded);
}

int64_t spool_read_number(spool *self, const char *name)
{
    buffer coded = {0};
    spool_read_note(self, name, &coded);
    bytes rest = buffer_bytes(&coded);
    uint64_t value = 0;
    bool found = bytes_take_varint(&rest, &value);
    buffer_free(&coded);
    return found ? unzigzag(value) : 0;
}
