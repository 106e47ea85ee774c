#include "tools/caravan/driver/roster.h"

#include "common/base/clock.h"
#include "common/decode/reading.h"
#include "common/signal/text.h"

enum { MAX_ASSIGNMENTS = 100000 }; /* that the server takes at once */

typedef struct {
    table table;
    const column *driver, *vehicle, *to;
    roster_csv *roster;
} roster_reader;

static json_t *json_seconds(int64_t time_us)
{
    char text[TIME_TEXT_SIZE];
    format_time(time_us, text);
    return json_string(text);
}

/* People mean the whole of a last day, and the next morning by "22:00 to 06:00". */
static bool read_end(const roster_reader *self, const csv_row *row, int64_t from_us, int64_t *to_us,
                     error *err)
{
    cell_time end;
    bool is_spelled = cell_read_time(table_cell(&self->table, row, self->to), &end);
    if (!table_cell_time(&self->table, row, self->to, false, to_us, err))
        return false;
    bool is_next_day = is_spelled
                           ? !end.has_clock || (!end.has_date && *to_us <= from_us)
                           : table_counts_days(&self->table, self->to) && !self->to->fractions;
    return !is_next_day || table_cell_time(&self->table, row, self->to, true, to_us, err);
}

static bool take_row(void *context, const csv_row *row, int64_t from_us, error *err)
{
    roster_reader *self = context;
    const table *from = &self->table;
    const char *driver = table_cell(from, row, self->driver);
    bool is_open = cell_read_number(table_cell(from, row, self->to), '.').kind == HOLDS_NOTHING;
    int64_t to_us = 0;
    if (!time_is_date(from_us))
        return error_set(err, "under \"%s\", expected a date", from->time->text);
    if (self->roster->lines.count == MAX_ASSIGNMENTS)
        return error_set(err, "a roster has at most %d rows; split it", MAX_ASSIGNMENTS);
    if (!*driver)
        return error_set(err, "the driver is empty");
    if (!is_open && !read_end(self, row, from_us, &to_us, err))
        return false;
    json_array_append_new(self->roster->assignments,
                          json_pack("{ss ss so so?}", "driver", driver, "vehicle",
                                    table_cell(from, row, self->vehicle), "from",
                                    json_seconds(from_us), "to",
                                    is_open ? NULL : json_seconds(to_us)));
    array_push(&self->roster->lines, row->line);
    return true;
}

bool roster_csv_read(const char *path, table_options options, roster_csv *roster, error *err)
{
    *roster = (roster_csv){json_array()};
    options.time_titles = " from start starttime startdate shiftstart begin since validfrom date ";
    options.needs_dates = true;
    roster_reader self = {.roster = roster};
    bool is_read = table_open(&self.table, path, &options, err);
    if (is_read) {
        self.driver =
            table_find(&self.table, "driver", " driver drivername driverid name employee ");
        self.vehicle =
            table_find(&self.table, "vehicle", " vehicle vehiclename vehicleid unit car ");
        self.to = table_find(&self.table, "to", " to end endtime enddate shiftend until validto ");
        is_read = ((self.driver && self.vehicle) ||
                   error_set(err,
                             "%s: the column \"%s\" is missing or empty; a roster has driver, "
                             "vehicle, from and to",
                             path, self.driver ? "vehicle" : "driver")) &&
                  table_read(&self.table, (table_visitor){take_row, &self, .warns = true}, err) &&
                  (roster->lines.count || error_set(err, "%s: no row has a start", path));
    }
    table_close(&self.table);
    return is_read;
}

void roster_csv_free(roster_csv *self)
{
    json_decref(self->assignments);
    free(self->lines.items);
}
