#include "common/can/dbc/dbc.h"

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/can/dbc/draft.h"
#include "common/can/dbc/encoding.h"
#include "common/can/frame.h"
#include "common/can/j1939.h"

/* The kinds of key that lead to a 29-bit message. */
#define BY_EXTENDED_ID(id) (1u << 29 | (id))
#define BY_GROUP_AND_SOURCE(id) (2u << 29 | j1939_pgn(id) << 8 | j1939_source(id))
#define BY_GROUP(id) (3u << 29 | j1939_pgn(id))

enum { USUAL_J1939_FORMAT = 3 };

typedef struct {
    uint32_t key, message;
} index_entry;

struct dbc {
    ARRAY(dbc_message) messages;
    const dbc_message *by_standard_id[STANDARD_ID_MAX + 1];
    ARRAY(index_entry) index; /* by key, and then in the file's order */
};

typedef struct {
    bool (*read)(dbc_draft *self, const char *at, error *err);
    bool decides_numbers;
} statement_reader;

static const statement_reader READERS[DBC_UNKNOWN + 1] = {
    [DBC_MESSAGE] = {draft_read_message, true},
    [DBC_SIGNAL] = {draft_read_signal, true},
    [DBC_VALUE_TYPE] = {draft_read_value_type, true},
    [DBC_MULTIPLEXING] = {draft_read_multiplexing, true},
    [DBC_COMMENT] = {draft_read_comment},
    [DBC_ATTRIBUTE] = {draft_read_attribute},
    [DBC_ATTRIBUTE_DEFINITION] = {draft_read_attribute_definition},
    [DBC_ATTRIBUTE_DEFAULT] = {draft_read_attribute_default},
    [DBC_LABELS] = {draft_read_labels},
    [DBC_LABEL_TABLE] = {draft_read_label_table},
};

static bool read_statement(dbc_draft *draft, const dbc_statement *statement, error *err)
{
    const statement_reader *reader = &READERS[statement->keyword];
    draft->line = statement->line;
    if (statement->keyword == DBC_UNKNOWN) {
        if (strchr(statement->text, '@') && strchr(statement->text, '|'))
            return error_set(err, "%s:%u: expected a signal to start with SG_, got \"%.40s\"",
                             draft->path, draft->line, statement->text);
        draft_warn(draft, "skipped a line that is not DBC: \"%.40s\"", statement->text);
    } else if (statement->flaw == DBC_OPEN_QUOTE && !reader->decides_numbers) {
        draft_warn(draft, "skipped a statement whose quotes do not pair up");
    } else if (reader->read && !reader->read(draft, statement->text, err)) {
        if (reader->decides_numbers)
            return error_prefix(err, "%s:%u", draft->path, draft->line);
        draft_warn(draft, "skipped: %s", err->text);
    } else if (statement->flaw == DBC_NO_SEMICOLON) {
        draft_warn(draft, "the statement has no semicolon at its end");
    }
    return true;
}

/* Messages come first, since other statements may stand before what they refer to. */
static bool read_statements(dbc_draft *draft, const dbc_statement_list *statements, error *err)
{
    size_t known = 0;
    for (size_t i = 0; i < statements->count; i++)
        known += statements->items[i].keyword != DBC_UNKNOWN;
    if (!known)
        return error_set(err, "%s: not a DBC file: it has no line such as BO_ 100 Name: 8 Sender",
                         draft->path);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < statements->count; i++) {
            const dbc_statement *statement = &statements->items[i];
            bool defines = statement->keyword == DBC_MESSAGE || statement->keyword == DBC_SIGNAL;
            if (defines == (pass == 0) && !read_statement(draft, statement, err))
                return false;
        }
    return true;
}

/* False where they are too many to be stray. */
static bool blank_stray_nuls(buffer *text)
{
    size_t count = 0;
    for (size_t i = 0; i < text->size; i++)
        if (!text->data[i]) {
            text->data[i] = ' ';
            count++;
        }
    return count <= text->size / 4;
}

static bool read_draft(dbc_draft *draft, buffer *text, const char *encoding, error *err)
{
    dbc_statement_list statements = {0};
    bool ok = text_to_utf8(text, encoding, err) || error_prefix(err, "%s", draft->path);
    if (ok && !blank_stray_nuls(text))
        ok = error_set(err,
                       "%s: not a DBC file: it is full of NUL bytes; for UTF-16, set `encoding`",
                       draft->path);
    if (ok && text->data)
        dbc_split((char *)text->data, &statements);
    ok = ok && read_statements(draft, &statements, err);
    free(statements.items);
    return ok;
}

/* Takes out the signals that no field gives: they were never named. */
static void drop_unnamed_signals(dbc *self, signal_list *signals, size_t first)
{
    uint32_t *moved_to = memory_new(signals->count - first + 1, sizeof *moved_to);
    size_t kept = first;
    for (size_t i = first; i < signals->count; i++)
        if (signals->items[i].name) {
            moved_to[i - first] = (uint32_t)kept;
            signals->items[kept++] = signals->items[i];
        }
    signals->count = kept;
    for (size_t i = 0; i < self->messages.count; i++) {
        dbc_message *message = &self->messages.items[i];
        for (size_t j = 0; j < message->field_count; j++)
            message->fields[j].signal = moved_to[message->fields[j].signal - first];
    }
    free(moved_to);
}

static int compare_entries(const void *a, const void *b)
{
    const index_entry *first = a, *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return (first->message > second->message) - (first->message < second->message);
}

static void build_index(dbc *self)
{
    for (uint32_t i = 0; i < self->messages.count; i++) {
        const dbc_message *message = &self->messages.items[i];
        uint32_t id = message->id;
        if (message->is_extended)
            array_push(&self->index, (index_entry){BY_EXTENDED_ID(id), i});
        else
            self->by_standard_id[id] = message;
        if (message->is_j1939) {
            array_push(&self->index, (index_entry){BY_GROUP_AND_SOURCE(id), i});
            array_push(&self->index, (index_entry){BY_GROUP(id), i});
        }
    }
    if (self->index.count)
        qsort(self->index.items, self->index.count, sizeof(index_entry), compare_entries);
}

static dbc *parse(const char *path, buffer *text, const char *encoding, signal_set *signals,
                  error *err)
{
    size_t first_signal = signals->list.count;
    dbc_draft draft = {.path = path, .signals = signals, .j1939_format = USUAL_J1939_FORMAT};
    dbc *self = NULL;
    if (read_draft(&draft, text, encoding, err)) {
        self = memory_new(1, sizeof *self);
        for (draft_message *message = draft.messages; message; message = message->hh.next)
            if (!message->is_left_out)
                array_push(&self->messages, draft_finish_message(&draft, message));
        if (!self->messages.count)
            log_warning("%s: it defines no message", path);
        drop_unnamed_signals(self, &signals->list, first_signal);
        build_index(self);
    } else {
        signals->list.count = first_signal;
    }
    draft_free(&draft);
    return self;
}

dbc *dbc_load(const char *path, const char *encoding, signal_set *signals, error *err)
{
    buffer text = {0};
    bool ok = file_read(path, DBC_MAX_FILE_SIZE, &text, err);
    dbc *self = ok ? parse(path, &text, encoding, signals, err) : NULL;
    buffer_free(&text);
    return self;
}

dbc *dbc_read(const char *name, bytes content, const char *encoding, signal_set *signals,
              error *err)
{
    buffer text = {0};
    buffer_append(&text, content.data, content.size);
    dbc *self = parse(name, &text, encoding, signals, err);
    buffer_free(&text);
    return self;
}

void dbc_free(dbc *self)
{
    if (!self)
        return;
    free(self->messages.items);
    free(self->index.items);
    free(self);
}

size_t dbc_message_count(const dbc *self)
{
    return self->messages.count;
}

const dbc_message *dbc_message_at(const dbc *self, size_t index)
{
    return &self->messages.items[index];
}

static const dbc_message *find_key(const dbc *self, uint32_t key)
{
    size_t low = 0;
    for (size_t high = self->index.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->index.items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == self->index.count || self->index.items[low].key != key)
        return NULL;
    return &self->messages.items[self->index.items[low].message];
}

const dbc_message *dbc_find(const dbc *self, uint32_t id, bool is_extended)
{
    if (!is_extended)
        return id <= STANDARD_ID_MAX ? self->by_standard_id[id] : NULL;
    const uint32_t keys[] = {BY_EXTENDED_ID(id), BY_GROUP_AND_SOURCE(id),
                             BY_GROUP_AND_SOURCE((id & ~0xFFu) | J1939_NULL_ADDRESS), BY_GROUP(id)};
    const dbc_message *message = NULL;
    for (size_t i = 0; i < COUNT_OF(keys) && !message; i++)
        message = find_key(self, keys[i]);
    return message;
}
