#include "tools/caravan/import/table_orders.h"

#include "common/base/hash.h"
#include "common/signal/business_event.h"
#include "common/signal/text.h"

#include <string.h>

typedef struct {
    vehicle_event event;
    size_t count;
    char numbers[EVENT_MAX_FIELDS][NUMBER_TEXT_SIZE];
} draft;

bool table_orders_find(table_orders *self, const table *from)
{
    *self = (table_orders){
        from,
        {table_find(from, "pickup_time",
                    " pickuptime pickupdatetime tpeppickupdatetime lpeppickupdatetime "),
         table_find(from, "pickup_lat", " pickuplat pickuplatitude "),
         table_find(from, "pickup_lon", " pickuplon pickuplng pickuplongitude "),
         table_find(from, "pickup_zone", " pickupzone pulocationid ")},
        {table_find(from, "dropoff_time",
                    " dropofftime dropoffdatetime tpepdropoffdatetime lpepdropoffdatetime "),
         table_find(from, "dropoff_lat", " dropofflat dropofflatitude "),
         table_find(from, "dropoff_lon", " dropofflon dropofflng dropofflongitude "),
         table_find(from, "dropoff_zone", " dropoffzone dolocationid ")},
        table_find(from, "order", " order orderid tripid rideid id "),
        table_find(from, "driver", " driver driverid drivername "),
        table_find(from, "fare", " fare fareamount amount totalamount "),
        table_find(from, "tip", " tip tipamount "),
        table_find(from, "currency", " currency "),
    };
    return self->pickup.time && self->dropoff.time;
}

static void add_text(draft *self, const char *name, const char *text)
{
    if (*text)
        self->event.fields[self->count++] = (event_field){name, text};
}

static bool add_number(draft *self, const char *name, const table *from, const csv_row *row,
                       const column *which, error *err)
{
    if (!which)
        return true;
    const char *text = table_cell(from, row, which);
    cell_number cell = cell_read_number(text, which->decimal_mark);
    if (cell.kind != HOLDS_NUMBER)
        return cell.kind == HOLDS_NOTHING ||
               (table_check_numbers(from, which, err) &&
                error_set(err, "under \"%s\", expected a number, got \"%s\"", which->text, text));
    format_number(cell.value, self->numbers[self->count]);
    add_text(self, name, self->numbers[self->count]);
    return true;
}

static bool add_place(draft *self, const table *from, const csv_row *row, const ride_end *end,
                      error *err)
{
    add_text(self, "zone", table_cell(from, row, end->zone));
    return table_cell_time(from, row, end->time, false, &self->event.time_us, err) &&
           add_number(self, "lat", from, row, end->lat, err) &&
           add_number(self, "lon", from, row, end->lon, err);
}

bool table_orders_read(const table_orders *self, const csv_row *row, event_sink events, error *err)
{
    const table *from = self->table;
    draft drafts[] = {{{0, EVENT_PICKUP}}, {{0, EVENT_DROPOFF}}, {{0, EVENT_FARE}}};
    draft *fare = &drafts[2];
    if (!add_place(&drafts[0], from, row, &self->pickup, err) ||
        !add_place(&drafts[1], from, row, &self->dropoff, err) ||
        !add_number(fare, "amount", from, row, self->amount, err))
        return false;
    size_t count = fare->count ? 3 : 2;
    fare->event.time_us = drafts[1].event.time_us;
    add_text(fare, "currency", table_cell(from, row, self->currency));
    if (!add_number(fare, "tip", from, row, self->tip, err))
        return false;

    int64_t times_us[] = {drafts[0].event.time_us, drafts[1].event.time_us};
    content_hash hash = hash_bytes((bytes){(const uint8_t *)times_us, sizeof times_us});
    char derived[HASH_TEXT_SIZE];
    hex_format((bytes){hash.data, 6}, derived);
    const char *order = table_cell(from, row, self->order);
    for (draft *each = drafts; each < drafts + count; each++) {
        add_text(each, "order", *order ? order : derived);
        add_text(each, "driver", table_cell(from, row, self->driver));
        if (events.take)
            events.take(events.context, &each->event);
    }
    return true;
}
