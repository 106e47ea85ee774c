#include "tools/caravan/listing.h"

#include "common/base/clock.h"
#include "common/base/csv_cell.h"
#include "common/base/memory.h"
#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "tools/caravan/table.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static enum { TIMES_UNIX, TIMES_ISO, TIMES_BY_FORMAT } times = TIMES_BY_FORMAT;

bool listing_choose_times(const char *text, error *err)
{
    int choice = TIMES_BY_FORMAT;
    bool ok = !text || parse_choice(text, (const char *[]){"unix", "iso", NULL}, &choice, err) ||
              error_prefix(err, "--time");
    times = choice;
    return ok;
}

bool listing_choose(const char *text, listing_format *format, error *err)
{
    int choice = isatty(STDOUT_FILENO) ? LISTING_TABLE : LISTING_CSV;
    bool ok = !text ||
              parse_choice(text, (const char *[]){"table", "csv", "json", NULL}, &choice, err) ||
              error_prefix(err, "--format");
    *format = (listing_format)choice;
    return ok;
}

static void spell_bytes(buffer *out, double size)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < COUNT_OF(UNITS); unit++)
        size /= 1000;
    buffer_printf(out, "%.*f %s", unit > 0, size, UNITS[unit]);
}

static void spell_time(buffer *out, double seconds, listing_format format)
{
    char text[TIME_TEXT_SIZE] = "";
    time_t whole = (time_t)floor(seconds);
    struct tm local;
    if (times == TIMES_BY_FORMAT && format == LISTING_TABLE && localtime_r(&whole, &local))
        strftime(text, sizeof text, "%F %T", &local);
    else if (times == TIMES_ISO)
        format_time_iso(llround(seconds * SECOND_US), text);
    else
        format_time(llround(seconds * SECOND_US), text);
    buffer_printf(out, "%s", text);
}

static void spell_scalar(buffer *out, const json_t *value, cell_kind kind, listing_format format)
{
    char number[NUMBER_TEXT_SIZE];
    if (json_is_string(value))
        buffer_printf(out, "%s", json_string_value(value));
    else if (json_is_boolean(value))
        buffer_printf(out, "%s", json_is_true(value) ? "yes" : "no");
    else if (json_is_number(value) && kind == CELL_TIME)
        spell_time(out, json_number_value(value), format);
    else if (json_is_number(value) && kind == CELL_BYTES && format == LISTING_TABLE)
        spell_bytes(out, json_number_value(value));
    else if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        buffer_append(out, number, format_number(json_real_value(value), number));
}

/* Rows of cells on their way out, as a table or as CSV. */
typedef struct {
    listing_format format;
    table rows;
    buffer cell, line;
    size_t column;
} sheet;

static void add_cell(sheet *self, const json_t *value, cell_kind kind)
{
    buffer_clear(&self->cell);
    spell_scalar(&self->cell, value, kind, self->format);
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_printf(&self->cell, "%s", i ? ", " : "");
        spell_scalar(&self->cell, json_array_get(value, i), kind, self->format);
    }
    const char *text = buffer_text(&self->cell);
    if (self->format == LISTING_TABLE) {
        table_add(&self->rows, *text ? text : "-");
        return;
    }
    buffer_printf(&self->line, "%s", self->column++ ? "," : "");
    if (json_is_number(value))
        buffer_printf(&self->line, "%s", text);
    else
        csv_append_cell(&self->line, text);
}

static void add_text(sheet *self, const char *text)
{
    json_t *value = json_string(text);
    add_cell(self, value, CELL_PLAIN);
    json_decref(value);
}

static void end_row(sheet *self)
{
    if (self->format == LISTING_TABLE)
        table_end_row(&self->rows);
    else
        puts(buffer_text(&self->line));
    buffer_clear(&self->line);
    self->column = 0;
}

static void end_sheet(sheet *self)
{
    table_print(&self->rows, stdout);
    buffer_free(&self->cell);
    buffer_free(&self->line);
}

/* With the fewest digits that lose nothing, so that 29.9 is not 29.899999999999999. */
static void print_json(const json_t *value)
{
    bool is_exact = false;
    for (size_t digits = DBL_DIG; !is_exact; digits++) {
        char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(digits));
        json_t *read_back = json_loads(text, 0, NULL);
        is_exact = digits == DBL_DECIMAL_DIG || json_equal(read_back, value);
        if (is_exact)
            puts(text ? text : "");
        json_decref(read_back);
        free(text);
    }
}

static const json_t *value_at(const json_t *row, const char *key)
{
    for (const char *dot = NULL; (dot = strchr(key, '.')); key = dot + 1)
        row = json_object_getn(row, key, (size_t)(dot - key));
    return json_object_get(row, key);
}

void listing_print(listing_format format, const listing_column *columns, const json_t *rows)
{
    if (format == LISTING_JSON) {
        print_json(rows);
        return;
    }
    sheet out = {format};
    for (const listing_column *column = columns; column->title; column++)
        add_text(&out, column->title);
    end_row(&out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const listing_column *column = columns; column->title; column++)
            add_cell(&out,
                     value_at(json_array_get(rows, i), column->key ? column->key : column->title),
                     column->kind);
        end_row(&out);
    }
    end_sheet(&out);
}

static cell_kind kind_of(const char *key)
{
    static const char *const TIMES[] = {
        "time",     "since",      "started",       "created",          "taken",        "ordered",
        "enrolled", "last_heard", "newest_sample", "key_on_two_units", "delivered_at", "error_at"};
    for (size_t i = 0; i < COUNT_OF(TIMES); i++)
        if (strcmp(key, TIMES[i]) == 0)
            return CELL_TIME;
    return strstr(key, "bytes") ? CELL_BYTES : CELL_PLAIN;
}

/* The parser's limit on nesting bounds the recursion. */
static void add_fields(sheet *out, buffer *path, const char *key, const json_t *value)
{
    size_t parent_length = path->size;
    buffer_printf(path, "%s%s", parent_length ? "." : "", key);
    if (json_is_object(value)) {
        const char *member = NULL;
        json_t *child = NULL;
        json_object_foreach ((json_t *)value, member, child)
            add_fields(out, path, member, child);
    } else if (json_is_object(json_array_get(value, 0))) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            char index[NUMBER_TEXT_SIZE];
            snprintf(index, sizeof index, "%zu", i);
            add_fields(out, path, index, json_array_get(value, i));
        }
    } else {
        add_text(out, buffer_text(path));
        add_cell(out, value, kind_of(key));
        end_row(out);
    }
    buffer_truncate(path, parent_length);
}

void listing_print_fields(listing_format format, const json_t *object)
{
    if (format == LISTING_JSON) {
        print_json(object);
        return;
    }
    sheet out = {format};
    if (format == LISTING_CSV)
        puts("field,value");
    buffer path = {0};
    add_fields(&out, &path, "", object);
    buffer_free(&path);
    end_sheet(&out);
}
