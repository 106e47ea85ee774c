#include "tools/caravan/fleet_csv.h"

#include "common/base/log.h"
#include "tools/caravan/csv_file.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { MAX_VEHICLES = 50000 }; /* that the server enrols at once */

typedef enum { NAME, PLATE, VIN, MODEL, GROUPS, FIELD_COUNT } field;

/* Titles in lower case and without punctuation, between spaces. Of two columns for one field, the
 * one whose title comes first here is read. */
static const struct {
    const char *key, *titles;
} FIELDS[FIELD_COUNT] = {
    [NAME] = {"name", " name vehiclename vehicle unit "},
    [PLATE] = {"plate", " plate licenseplate licenceplate numberplate platenumber registration "},
    [VIN] = {"vin", " vin vinnumber chassisnumber "},
    [MODEL] = {"model", " model makemodel makeandmodel vehiclemodel "},
    [GROUPS] = {"groups", " groups group "},
};

typedef struct {
    const char *path;
    fleet_csv *fleet;
    size_t columns[FIELD_COUNT], width; /* a field that the file lacks has SIZE_MAX */
    json_t *index_by_name;
} fleet_reader;

/* Where the title stands among the field's, or NULL. */
static const char *title_rank(field which, const char *title)
{
    char word[32] = " ";
    size_t length = 1;
    for (; *title && length < sizeof word - 2; title++)
        if (isalnum((unsigned char)*title))
            word[length++] = (char)tolower((unsigned char)*title);
    word[length] = ' ';
    return strstr(FIELDS[which].titles, word);
}

static size_t find_column(const csv_row *row, field which)
{
    size_t column = SIZE_MAX;
    const char *best = NULL;
    for (size_t i = 0; i < row->count; i++) {
        const char *rank = title_rank(which, row->cells[i]);
        if (rank && (!best || rank < best)) {
            best = rank;
            column = i;
        }
    }
    return column;
}

static int rate_header(void *context, const csv_row *row)
{
    (void)context;
    int known = 0;
    for (field which = NAME; which < FIELD_COUNT; which++)
        known += find_column(row, which) != SIZE_MAX;
    return find_column(row, NAME) == SIZE_MAX ? 0 : known;
}

static bool take_header(void *context, const csv_row *row, error *err)
{
    (void)err;
    fleet_reader *self = context;
    self->width = row->count;
    for (field which = NAME; which < FIELD_COUNT; which++)
        self->columns[which] = find_column(row, which);
    for (size_t i = 0; i < row->count; i++) {
        bool is_read = !*row->cells[i];
        for (field which = NAME; which < FIELD_COUNT; which++)
            is_read |= self->columns[which] == i;
        if (!is_read)
            log_warning("%s:%zu: the column \"%s\" is left out; those read are name, plate, vin, "
                        "model and groups",
                        self->path, row->line, row->cells[i]);
    }
    return true;
}

bool append_groups(json_t *groups, const char *text)
{
    while (*(text += strspn(text, ",;| "))) {
        size_t length = strcspn(text, ",;|"), trimmed = length;
        while (text[trimmed - 1] == ' ')
            trimmed--;
        if (json_array_append_new(groups, json_stringn(text, trimmed)) != 0)
            return false;
        text += length;
    }
    return true;
}

/* Without the apostrophe that kept a spreadsheet from running it as a formula. */
static const char *cell_at(const csv_row *row, size_t column)
{
    const char *text = column < row->count ? row->cells[column] : "";
    return text + (text[0] == '\'' && text[1] && strchr("=+-@", text[1]));
}

static json_t *vehicle_in(const fleet_reader *self, const csv_row *row)
{
    json_t *vehicle = json_object();
    for (field which = NAME; which < FIELD_COUNT; which++) {
        const char *text = cell_at(row, self->columns[which]);
        if (!*text)
            continue;
        json_t *value = which == GROUPS ? json_array() : json_string(text);
        if (which == GROUPS)
            append_groups(value, text);
        json_object_set_new(vehicle, FIELDS[which].key, value);
    }
    return vehicle;
}

/* A row that repeats an earlier one is dropped. */
static bool add_once(fleet_reader *self, json_t *vehicle, const char *name, size_t line, error *err)
{
    fleet_csv *fleet = self->fleet;
    char *folded = text_copy(name);
    for (char *at = folded; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const json_t *earlier = json_object_get(self->index_by_name, folded);
    size_t index = earlier ? (size_t)json_integer_value(earlier) : fleet->lines.count;
    if (!earlier) {
        json_object_set_new(self->index_by_name, folded, json_integer((json_int_t)index));
        json_array_append(fleet->vehicles, vehicle);
        array_push(&fleet->lines, line);
    }
    free(folded);
    return json_equal(vehicle, json_array_get(fleet->vehicles, index)) ||
           error_set(err, "\"%s\" is also on line %zu, with other details", name,
                     fleet->lines.items[index]);
}

static bool take_row(void *context, const csv_row *row, error *err)
{
    fleet_reader *self = context;
    const char *name = cell_at(row, self->columns[NAME]);
    if (title_rank(NAME, name) && rate_header(self, row) > 1)
        return true; /* the header again, as where two files were joined */
    if (!row->has_separator && !row->cells[0][strspn(row->cells[0], "-=_*`~ ")])
        return true; /* a rule or a fence */
    if (!row->has_separator && self->width > 1)
        return error_set(err,
                         "\"%s\" stands alone under a header of %zu cells; remove the line if it "
                         "is a note, or end it with %c",
                         row->cells[0], self->width, row->separator);
    if (row->count > self->width)
        return error_set(err,
                         "%zu cells under a header of %zu; put quotes around one that holds %c",
                         row->count, self->width, row->separator);
    if (!*name)
        return error_set(err, "the name is empty");
    json_t *vehicle = vehicle_in(self, row);
    bool ok = add_once(self, vehicle, name, row->line, err);
    json_decref(vehicle);
    return ok && (self->fleet->lines.count <= MAX_VEHICLES ||
                  error_set(err, "a file has at most %d vehicles; split it", MAX_VEHICLES));
}

bool fleet_csv_read(const char *path, const char *encoding, fleet_csv *fleet, error *err)
{
    *fleet = (fleet_csv){json_array()};
    fleet_reader self = {path, fleet, .index_by_name = json_object()};
    csv_reading reading = {encoding,    rate_header, "a column called \"name\"",
                           take_header, take_row,    &self};
    bool ok = csv_file_read(path, &reading, err) &&
              (fleet->lines.count || error_set(err, "%s: no vehicle under the header", path));
    json_decref(self.index_by_name);
    return ok;
}

void fleet_csv_free(fleet_csv *self)
{
    json_decref(self->vehicles);
    free(self->lines.items);
}
