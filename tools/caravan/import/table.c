/* Finds a table's header, and learns from all its cells what each column holds. */
#include "tools/caravan/import/table.h"

#include "common/base/log.h"
#include "common/config/suggest.h"

#include <math.h>
#include <string.h>

#define TIME_TITLES                                                                                \
    " time timestamp datetime dateandtime timeutc utctime timestamputc datetimeutc utc unixtime "  \
    "epoch devicetime fixtime gpstime recordedat ts t pickupdatetime tpeppickupdatetime "          \
    "lpeppickupdatetime pickuptime elapsed elapsedtime seconds date engineruntime runtime "
#define VEHICLE_TITLES " vehicle vehicleid vehiclename deviceid device carid taxiid vin plate imei "
/* The San Francisco cab traces, and those made after them. */
#define CAB_TRACE_COLUMNS "lat,lon,occupied,time"

static bool is_unix_time(const cell_number *cell)
{
    for (double scale = 1; cell->kind == HOLDS_NUMBER && scale <= 1e9; scale *= 1000)
        if (cell->value >= 6.4e8 * scale && cell->value < 4e9 * scale)
            return true;
    return false;
}

/* A header with a time's title beats any other, and that beats a file that starts with its data. */
int table_rate_header(void *context, const csv_row *row)
{
    (void)context;
    int words = 0, numbers = 0, times = 0, known = 0;
    bool names_time = false;
    for (size_t i = 0; i < MIN(row->count, TABLE_MAX_COLUMNS); i++) {
        cell_number number = cell_read_number(row->cells[i], '.');
        column_title title = column_title_read(row->cells[i]);
        cell_time time;
        size_t rank;
        bool is_time = is_unix_time(&number) ||
                       (number.kind == HOLDS_TEXT && cell_read_time(row->cells[i], &time));
        times += is_time;
        numbers += !is_time && number.kind == HOLDS_NUMBER;
        words += !is_time && number.kind == HOLDS_TEXT && !strchr(row->cells[i], ';');
        known += title_signal(&title, &rank) != NULL;
        names_time |= title_rank_among(&title, TIME_TITLES) > 0;
    }
    bool is_spaced = row->separator == ' ';
    if (row->count < 2)
        return 0;
    if (!times && names_time && (!is_spaced || known * 2 >= words - 1))
        return (is_spaced ? 20000 : 30000) + known + words;
    if (!times && words > numbers && !is_spaced)
        return 10000 + known + words;
    return numbers && numbers + times >= words ? 2 - is_spaced : 0;
}

static void add_column(table *self, const char *text, size_t length)
{
    text += length > 1 && *text == '#';
    length = strnlen(text, length);
    column added = {length ? text_copy_n(text + strspn(text, " "), length)
                           : text_format("column %zu", self->columns.count + 1)};
    added.title = column_title_read(added.text);
    added.unit = added.title.unit;
    array_push(&self->columns, added);
}

static bool is_cab_trace(const csv_row *row)
{
    if (row->separator != ' ' || row->count != 4)
        return false;
    cell_number last = cell_read_number(row->cells[3], '.');
    return is_unix_time(&last) && strchr(row->cells[0], '.') && strchr(row->cells[1], '.') &&
           (strcmp(row->cells[2], "0") == 0 || strcmp(row->cells[2], "1") == 0);
}

static column *find_mapped(table *self, const char *name, error *err)
{
    column_title wanted = column_title_read(name);
    suggestion nearest = {.typed = name};
    column *alike = NULL, *end = self->columns.items + self->columns.count;
    for (column *each = self->columns.items; each < end; each++) {
        if (strcmp(each->text, name) == 0)
            return each;
        if (!alike && strcmp(each->title.word, wanted.word) == 0 &&
            (!wanted.unit || wanted.unit == each->title.unit))
            alike = each;
        suggestion_offer(&nearest, each->text);
    }
    char *rest;
    size_t number = strtoul(name, &rest, 10);
    if (!alike && !*rest && number >= 1 && number <= self->columns.count)
        return &self->columns.items[number - 1];
    if (!alike)
        error_format(err, "--map: there is no column \"%s\"; the nearest is \"%s\"", name,
                     nearest.best);
    return alike;
}

static bool apply_map(table *self, const char *map, error *err)
{
    const char *signal = strrchr(map, '=') + 1, *stated = strchr(signal, ':');
    char *name = text_copy_n(map, (size_t)(signal - 1 - map));
    column *mapped = find_mapped(self, name, err);
    free(name);
    if (!mapped)
        return false;
    free(mapped->mapped);
    mapped->mapped = text_copy_n(signal, strcspn(signal, ":"));
    if (stated)
        mapped->unit = unit_find(stated + 1);
    return !stated || mapped->unit ||
           error_set(err, "--map: expected a unit such as mph, ft or ms, got \"%s\"", stated + 1);
}

static void survey_time(table *self, column *within, const char *text)
{
    cell_time time;
    if (!cell_read_time(text, &time)) {
        within->texts++;
        return;
    }
    *(time.has_date ? &within->dates : &within->clocks) += 1;
    date_evidence_add(&within->order, &time);
    if (time.has_zone && time.zone_us && !self->zoned.has_zone)
        self->zoned = time;
}

static bool is_nearly_whole(double value, double margin)
{
    return fabs(value - round(value)) <= margin;
}

static void survey_cell(table *self, column *within, const char *text, size_t line)
{
    cell_number cell = cell_read_number(text, self->options->decimal_mark);
    if (cell.kind == HOLDS_TEXT)
        survey_time(self, within, text);
    if (cell.kind != HOLDS_NUMBER && cell.kind != HOLDS_AMBIGUITY)
        return;
    within->minimum = within->numbers ? MIN(within->minimum, cell.value) : cell.value;
    within->maximum = within->numbers ? MAX(within->maximum, cell.value) : cell.value;
    within->numbers++;
    within->unix_times += is_unix_time(&cell);
    within->fractions += !is_nearly_whole(cell.value, 0);
    within->finer_than_ms += !is_nearly_whole(cell.value * 1e3, 1e-4);
    within->on_day_seconds += is_nearly_whole(cell.value * 86400, 1e-3);
    within->beyond_180 += fabs(cell.value) > 180;
    if (cell.decimal_mark)
        within->proofs[cell.decimal_mark == ',']++;
    if (*cell.unit && !within->cell_unit)
        within->cell_unit = text_copy(cell.unit);
    if (cell.kind == HOLDS_AMBIGUITY && !within->ambiguous) {
        within->ambiguous = text_copy(text);
        within->ambiguous_line = line;
    }
}

static bool take_units(table *self, const csv_row *row)
{
    bool has_unit = false;
    for (size_t i = 0; i < row->count; i++) {
        if (cell_read_number(row->cells[i], '.').kind == HOLDS_NUMBER)
            return false;
        has_unit |= unit_find(row->cells[i]) != NULL;
    }
    for (size_t i = 0; has_unit && i < MIN(row->count, self->columns.count); i++)
        if (!self->columns.items[i].unit)
            self->columns.items[i].unit = unit_find(row->cells[i]);
    self->units_line = has_unit ? row->line : 0;
    return has_unit;
}

static bool survey_row(void *context, const csv_row *row, error *err)
{
    (void)err;
    table *self = context;
    if (!table_is_data(self, row) ||
        (!self->row_count && !self->units_line && take_units(self, row)))
        return true;
    self->row_count++;
    for (size_t i = 0; i < MIN(row->count, self->columns.count); i++)
        survey_cell(self, &self->columns.items[i], row->cells[i], row->line);
    return true;
}

static bool take_header(void *context, const csv_row *row, error *err)
{
    table *self = context;
    const table_options *options = self->options;
    if (row->count > TABLE_MAX_COLUMNS)
        return error_set(err, "%zu columns, and the limit is %d", row->count, TABLE_MAX_COLUMNS);
    self->separator = row->separator;
    self->is_headless = table_rate_header(NULL, row) <= 2;
    const char *titles = options->columns;
    if (!titles && self->is_headless && is_cab_trace(row))
        titles = CAB_TRACE_COLUMNS;
    if (!titles && self->is_headless && !options->maps.count)
        return error_set(err, "the file has no header; name its columns, as in --columns "
                              "time,lat,lon");
    for (const char *at = titles; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        add_column(self, at, strcspn(at, ","));
    for (size_t i = 0; !titles && i < row->count; i++)
        add_column(self, row->cells[i], self->is_headless ? 0 : strlen(row->cells[i]));
    for (size_t i = 0; i < options->maps.count; i++)
        if (!apply_map(self, options->maps.items[i], err))
            return false;
    return !self->is_headless || survey_row(self, row, err);
}

/* A column follows its own cells, else the file's, else the separator's custom. */
static void choose_decimal_marks(table *self)
{
    size_t points = 0, commas = 0;
    column *end = self->columns.items + self->columns.count;
    for (const column *each = self->columns.items; each < end; each++) {
        points += each->proofs[0];
        commas += each->proofs[1];
    }
    for (column *each = self->columns.items; each < end; each++) {
        if (self->options->decimal_mark)
            each->decimal_mark = self->options->decimal_mark;
        else if (each->proofs[0] != each->proofs[1])
            each->decimal_mark = each->proofs[0] > each->proofs[1] ? '.' : ',';
        else if (!points != !commas)
            each->decimal_mark = points ? '.' : ',';
        else if (self->separator != ';' && each->ambiguous && !strchr(each->ambiguous, ','))
            each->decimal_mark = '.';
    }
}

const column *table_find(const table *self, const char *role, const char *titles)
{
    const column *best = NULL, *end = self->columns.items + self->columns.count;
    size_t best_rank = SIZE_MAX;
    for (const column *each = self->columns.items; each < end; each++) {
        if (each->mapped && strcmp(each->mapped, role) == 0)
            return each;
        size_t rank = each->mapped ? 0 : title_rank_among(&each->title, titles);
        if (rank && rank < best_rank && each->numbers + each->texts + each->dates + each->clocks) {
            best = each;
            best_rank = rank;
        }
    }
    return best;
}

/* The one column that is full of dates or Unix times, whatever it is called. */
static const column *find_only_dated(const table *self)
{
    const column *found = NULL;
    for (size_t i = 0; i < self->columns.count; i++) {
        const column *each = &self->columns.items[i];
        if (each->mapped || (each->dates + each->unix_times) * 2 <= self->row_count)
            continue;
        if (found)
            return NULL;
        found = each;
    }
    return found;
}

static bool choose_time(table *self, error *err)
{
    const column *dated = find_only_dated(self);
    self->time = table_find(self, "time",
                            self->options->time_titles ? self->options->time_titles : TIME_TITLES);
    if (!self->time || (dated && !self->time->mapped && !self->time->clocks && !self->time->dates &&
                        !self->time->unix_times && dated->dates))
        self->time = dated;
    if (!self->time)
        return error_set(err,
                         "%s: no column is known to hold the time; name it with --map "
                         "COLUMN=time",
                         self->path);
    self->lacks_times = false;
    if (self->time->clocks > self->time->dates)
        self->date = dated && dated->dates ? dated : table_find(self, "date", " date day ");
    date_evidence all = (self->date ? self->date : self->time)->order, *evidence = &all;
    for (size_t i = 0; i < self->columns.count; i++) {
        const date_evidence *other = &self->columns.items[i].order;
        all.matters |= other->matters && self->options->time_titles;
        for (date_order order = DATES_DAY_FIRST; order <= DATES_MONTH_FIRST; order++)
            all.rules_out[order] |= other->rules_out[order];
    }
    self->dates = self->options->dates ? self->options->dates : date_evidence_verdict(evidence);
    if (!self->dates)
        return error_set(err,
                         "%s: in dates such as %02d/%02d/%d the day or the month may be first; "
                         "say which with --dates day-first or --dates month-first",
                         self->path, evidence->previous.day, evidence->previous.month,
                         evidence->previous.year);
    if (!self->options->dates && evidence->matters && !evidence->rules_out[DATES_DAY_FIRST] &&
        !evidence->rules_out[DATES_MONTH_FIRST])
        log_info("%s: dates are read %s first, since only then do its rows run on past midnight",
                 self->path, self->dates == DATES_DAY_FIRST ? "day" : "month");
    return true;
}

bool table_open(table *self, const char *path, const table_options *options, error *err)
{
    *self = (table){path, options, .lacks_times = true};
    csv_reading reading = {options->encoding,
                           table_rate_header,
                           "a time column",
                           take_header,
                           survey_row,
                           self,
                           .may_split_at_spaces = true};
    if (!csv_file_read(path, &reading, err)) {
        self->lacks_times = self->row_count == 0;
        return false;
    }
    if (!self->row_count)
        return error_set(err, "%s: there is no row under the header", path);
    choose_decimal_marks(self);
    self->vehicle = table_find(self, "vehicle", VEHICLE_TITLES);
    return choose_time(self, err) && table_check_numbers(self, self->time, err);
}

bool table_check_numbers(const table *self, const column *which, error *err)
{
    return which->decimal_mark || !which->ambiguous ||
           error_set(err,
                     "%s:%zu: \"%s\" under \"%s\" may have decimals or thousands; say which mark "
                     "is the decimal one with --decimal point or --decimal comma",
                     self->path, which->ambiguous_line, which->ambiguous, which->text);
}

void table_close(table *self)
{
    for (size_t i = 0; i < self->columns.count; i++) {
        column *each = &self->columns.items[i];
        free(each->text);
        free(each->mapped);
        free(each->cell_unit);
        free(each->ambiguous);
    }
    free(self->columns.items);
}
