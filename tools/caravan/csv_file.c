#include "tools/caravan/csv_file.h"

#include "common/base/memory.h"
#include "common/base/spaces.h"
#include "tools/caravan/text_file.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>

typedef bool row_taker(void *context, const csv_row *row, error *err);

/* Gathers libcsv's cells into rows. */
typedef struct {
    struct csv_parser parser;
    row_taker *take; /* for the next row */
    row_taker *take_later;
    void *context;
    buffer text; /* the cells, each with its NUL */
    ARRAY(const char *) cells;
    size_t line, row_line, row_size;
    bool failed;
    error *err;
} splitter;

static void end_cell(void *data, size_t size, void *context)
{
    splitter *self = context;
    const char *cell = data;
    size = spaces_make_plain(data, size);
    for (; size && isspace((unsigned char)*cell); size--)
        cell++;
    while (size && isspace((unsigned char)cell[size - 1]))
        size--;
    if (!size && csv_get_delim(&self->parser) == ' ')
        return;
    buffer_append(&self->text, cell, size);
    buffer_append(&self->text, "", 1);
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    splitter *self = context;
    csv_row row = {.line = self->row_line, .separator = (char)csv_get_delim(&self->parser)};
    self->cells.count = 0;
    for (size_t at = 0; at < self->text.size; at += strlen(buffer_text(&self->text) + at) + 1) {
        array_push(&self->cells, buffer_text(&self->text) + at);
        row.count = self->text.data[at] ? self->cells.count : row.count;
    }
    row.cells = self->cells.items;
    row.has_separator = self->cells.count > 1;
    if (row.count && !self->failed) {
        self->failed = !self->take(self->context, &row, self->err);
        self->take = self->take_later;
    }
    buffer_clear(&self->text);
    self->row_size = 0;
}

static void splitter_start(splitter *self, char separator)
{
    csv_init(&self->parser, CSV_REPALL_NL);
    csv_set_delim(&self->parser, (unsigned char)separator);
}

/* A line at a time, so that each row knows where it began. */
static void splitter_feed(splitter *self, const char *text)
{
    for (size_t size = 0; *text && !self->failed; text += size) {
        size = strcspn(text, "\n");
        bool ends_line = text[size] == '\n';
        size += ends_line;
        if (!self->row_size)
            self->row_line = self->line;
        self->row_size += size;
        if (self->row_size > CSV_MAX_ROW_SIZE ||
            csv_parse(&self->parser, text, size, end_cell, end_row, self) != size)
            self->failed = !error_set(self->err,
                                      "the row is longer than %d MiB, or a quote in it "
                                      "is never closed",
                                      CSV_MAX_ROW_SIZE >> 20);
        self->line += ends_line;
    }
}

static bool splitter_finish(splitter *self)
{
    csv_set_opts(&self->parser, CSV_STRICT | CSV_STRICT_FINI);
    if (!self->failed && csv_fini(&self->parser, end_cell, end_row, self) != 0)
        self->failed = !error_set(self->err, "a quote is opened here and never closed");
    csv_free(&self->parser);
    buffer_free(&self->text);
    free(self->cells.items);
    return !self->failed;
}

typedef struct {
    const csv_reading *reading;
    int rating;
    size_t line, cell_count;
    char separator;
} header_search;

static bool consider_header(void *context, const csv_row *row, error *err)
{
    (void)err;
    header_search *best = context;
    int rating = best->reading->rate_header(best->reading->context, row);
    bool splits_further = row->line == best->line && row->count > best->cell_count;
    if (rating > best->rating || (rating == best->rating && splits_further))
        *best = (header_search){best->reading, rating, row->line, row->count, row->separator};
    return true;
}

static const char *after_line(const char *text)
{
    text = strchrnul(text, '\n');
    return text + (*text == '\n');
}

/* Tries each line by itself, so that a stray quote in a title hides nothing. */
static header_search find_header(const char *text, const csv_reading *reading)
{
    header_search best = {reading};
    const char *separators = reading->may_split_at_spaces ? ",;\t| " : ",;\t|";
    error ignored;
    for (size_t line = 1; *text && line <= CSV_MAX_TITLE_LINES; line++, text = after_line(text)) {
        char *alone = text_copy_n(text, strcspn(text, "\n"));
        for (const char *separator = separators; *separator; separator++) {
            splitter trial = {
                .take = consider_header, .context = &best, .line = line, .err = &ignored};
            splitter_start(&trial, *separator);
            splitter_feed(&trial, alone);
            csv_fini(&trial.parser, end_cell, end_row, &trial); /* also inside a quote */
            splitter_finish(&trial);
        }
        free(alone);
    }
    return best;
}

static bool read_rows(const char *path, text_file *file, buffer *block, const csv_reading *reading,
                      error *err)
{
    const char *text = buffer_text(block);
    header_search header = find_header(text, reading);
    if (!header.rating)
        return error_set(err, "%s: found no header row with %s", path, reading->header_needs);
    for (size_t line = 1; line < header.line; line++)
        text = after_line(text);

    splitter rows = {.take = reading->take_header,
                     .take_later = reading->take_row,
                     .context = reading->context,
                     .line = header.line,
                     .err = err};
    splitter_start(&rows, header.separator);
    bool readable = true;
    for (; *text && readable && !rows.failed; text = buffer_text(block)) {
        splitter_feed(&rows, text);
        readable = rows.failed || text_file_read(file, block, err);
    }
    rows.failed |= !readable;
    return splitter_finish(&rows) || (readable && error_prefix(err, "%s:%zu", path, rows.row_line));
}

bool csv_file_read(const char *path, const csv_reading *reading, error *err)
{
    text_file *file = text_file_open(path, reading->encoding, err);
    if (!file)
        return false;
    buffer block = {0};
    bool ok = text_file_read(file, &block, err) && read_rows(path, file, &block, reading, err);
    buffer_free(&block);
    text_file_close(file);
    return ok;
}
