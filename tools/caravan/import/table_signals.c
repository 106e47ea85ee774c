#include "tools/caravan/import/table_signals.h"

#include "common/base/log.h"

#include <math.h>
#include <string.h>

enum { MAX_WARNINGS = 5 };

static const unit *unit_of(const column *which)
{
    return which->unit || !which->cell_unit ? which->unit : unit_find(which->cell_unit);
}

static bool converts(const unit *from, const unit *to)
{
    return from && to && strcmp(from->base, to->base) == 0;
}

static bool fits(const column *which, const well_known_signal *known)
{
    const unit *stated = unit_of(which);
    return stated ? converts(stated, unit_find(known->unit)) : !which->cell_unit;
}

/* Why the column is no signal, or NULL. */
static const char *objection(const column *which)
{
    if (which->dates + which->clocks > which->numbers)
        return "times";
    if (which->texts > which->numbers)
        return "text";
    if (!which->numbers)
        return "empty";
    size_t rank;
    const well_known_signal *known =
        which->mapped ? well_known_find(which->mapped) : title_signal(&which->title, &rank);
    bool is_coordinate =
        known && (known->kind == SIGNAL_LATITUDE || known->kind == SIGNAL_LONGITUDE);
    return is_coordinate && which->beyond_180 * 2 > which->numbers
               ? "not degrees: a spreadsheet may have moved the decimal point"
               : NULL;
}

/* Of the columns that might be one well-known signal, only the likeliest is. */
static const well_known_signal *meaning_of(const table *from, const column *which)
{
    if (which->mapped)
        return well_known_find(which->mapped);
    size_t rank, other_rank;
    const well_known_signal *known = title_signal(&which->title, &rank);
    for (size_t i = 0; known && i < from->columns.count; i++) {
        const column *other = &from->columns.items[i];
        if (other->mapped ? strcmp(other->mapped, known->name) == 0
                          : title_signal(&other->title, &other_rank) == known &&
                                fits(other, known) && !objection(other) &&
                                (other_rank < rank || (other_rank == rank && other < which)))
            return NULL;
    }
    return known && fits(which, known) ? known : NULL;
}

static bool is_taken(const signal_list *signals, const char *name)
{
    for (size_t i = 0; i < signals->count; i++)
        if (strcmp(signals->items[i].name, name) == 0)
            return true;
    return false;
}

static char *name_of(const table *from, const signal_column *source, const signal_list *earlier)
{
    const column *which = source->column;
    if (source->known || which->mapped)
        return text_copy(source->known ? source->known->name : which->mapped);
    for (size_t length = which->title.name_length; length;
         length = which->text[length] ? strlen(which->text) : 0) {
        char *name = text_copy_n(which->text, length);
        if (!is_taken(earlier, name) && !well_known_find(name))
            return name;
        free(name);
    }
    return text_format("%s (column %td)", which->text, which - from->columns.items + 1);
}

static signal_def define(const table *from, signal_column *source, const signal_list *earlier)
{
    const column *which = source->column;
    const unit *stated = unit_of(which);
    const char *unit_name = stated ? stated->name : which->cell_unit ? which->cell_unit : "";
    if (source->known && !fits(which, source->known))
        log_warning("%s: \"%s\" is in %s, and %s in %s; the values are taken as they are",
                    from->path, which->text, unit_name, source->known->name, source->known->unit);
    source->from = stated;
    source->to = source->known ? unit_find(source->known->unit) : stated;
    bool is_whole = !which->proofs[0] && !which->proofs[1] && !which->ambiguous;
    return (signal_def){
        .name = name_of(from, source, earlier),
        .interface = text_copy(""),
        .sender = text_copy("import"),
        .unit = text_copy(source->known ? source->known->unit : unit_name),
        .factor = 1,
        .type = SIGNAL_FLOAT64,
        .bits = 64,
        .kind = source->known             ? source->known->kind
                : is_whole && !*unit_name ? SIGNAL_STATE
                                          : SIGNAL_PHYSICAL,
    };
}

static void note_change(buffer *notes, const signal_column *source, const char *name)
{
    const column *which = source->column;
    if (!source->known || which->mapped || strcmp(which->text, name) == 0)
        return;
    buffer_printf(notes, "%s\"%s\" as %s", notes->size ? ", " : "", which->text, name);
    if (converts(source->from, source->to) && source->from != source->to)
        buffer_printf(notes, " in %s", source->to->name);
}

bool table_signals_choose(table_signals *self, const table *from, int64_t period_us, error *err)
{
    *self = (table_signals){from};
    signal_list signals = {0};
    buffer renamed = {0};
    bool is_clear = true;
    for (size_t i = 0; is_clear && i < from->columns.count; i++) {
        const column *which = &from->columns.items[i];
        if (which == from->time || which == from->date || which == from->vehicle ||
            (which->mapped && strcmp(which->mapped, "-") == 0))
            continue;
        const char *why = objection(which);
        if (why) {
            log_warning("%s: the column \"%s\" is left out (%s)", from->path, which->text, why);
            continue;
        }
        signal_column source = {which, meaning_of(from, which)};
        signal_def signal = define(from, &source, &signals);
        signal.period_us = which->numbers * 2 > from->row_count ? period_us : 0;
        is_clear = table_check_numbers(from, which, err) &&
                   (!is_taken(&signals, signal.name) ||
                    error_set(err, "%s: two columns would be %s", from->path, signal.name));
        note_change(&renamed, &source, signal.name);
        array_push(&signals, signal);
        array_push(&self->columns, source);
    }
    if (is_clear && renamed.size)
        log_info("%s: reading %s", from->path, buffer_text(&renamed));
    buffer_free(&renamed);
    bool has_known = false;
    for (size_t i = 0; i < self->columns.count; i++)
        has_known |= self->columns.items[i].known != NULL;
    if (is_clear && signals.count && !has_known)
        log_info("%s: no column is a well-known signal, so it gives no trips or events; name one "
                 "as in --map COLUMN=fuel_level, or speed, lat, lon, accel_x",
                 from->path);
    if (is_clear && !signals.count)
        is_clear = error_set(err, "%s: no column but the time holds numbers", from->path);
    if (is_clear)
        self->catalog = catalog_new(&signals, err);
    else
        signal_list_free(&signals);
    return self->catalog != NULL;
}

void table_signals_free(table_signals *self)
{
    catalog_free(self->catalog);
    free(self->columns.items);
}

/* Rounded, so that 50 °F is 10 °C and not 10.000000000000002. */
static double convert(double value, const unit *from, const unit *to)
{
    if (!converts(from, to) || from == to)
        return value;
    double converted = (value * from->factor + from->offset - to->offset) / to->factor;
    return fabs(converted) < 1e6 ? round(converted * 1e9) / 1e9 : converted;
}

void table_signals_read(table_signals *self, const csv_row *row, int64_t time_us,
                        sample_list *samples)
{
    for (uint32_t i = 0; i < self->columns.count; i++) {
        const signal_column *source = &self->columns.items[i];
        const char *text = table_cell(self->table, row, source->column);
        cell_number cell = cell_read_number(text, source->column->decimal_mark);
        if (cell.kind == HOLDS_NOTHING)
            continue;
        sample next = {time_us, 0, i, SENDER_NONE, QUALITY_INVALID};
        if (cell.kind == HOLDS_NUMBER) {
            const unit *own = *cell.unit ? unit_find(cell.unit) : NULL;
            double value = convert(cell.value, own ? own : source->from, source->to);
            memcpy(&next.raw, &value, sizeof value);
            next.quality = QUALITY_MEASURED;
        } else if (cell.kind == HOLDS_TEXT && self->unreadable_cells++ < MAX_WARNINGS) {
            log_warning("%s:%zu: \"%s\" under \"%s\" is no number, and is stored as invalid",
                        self->table->path, row->line, text, source->column->text);
        }
        array_push(samples, next);
    }
}
