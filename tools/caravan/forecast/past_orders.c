#include "tools/caravan/forecast/past_orders.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/forecast/count_rows.h"

#include <math.h>
#include <string.h>

enum { BATCH_ORDERS = 5000, MAX_ROWS = 10000000 };

typedef struct {
    int64_t time_us;
    double latitude, longitude, count;
    char *zone; /* NULL where it has a place */
} past_order;

typedef struct {
    const table *file;
    const column *lat, *lon, *zone, *count;
    ARRAY(past_order) orders;
    long long stored, too_old, placeless;
} loading;

static bool read_degrees(const loading *self, const csv_row *row, const column *which, double limit,
                         double *degrees, error *err)
{
    *degrees = NAN;
    if (!which)
        return true;
    const char *text = table_cell(self->file, row, which);
    cell_number cell = cell_read_number(text, which->decimal_mark);
    *degrees = cell.kind == HOLDS_NUMBER ? cell.value : NAN;
    return cell.kind == HOLDS_NOTHING || fabs(*degrees) <= limit ||
           error_set(err, "%s: expected degrees from -%g to %g, got \"%s\"", which->text, limit,
                     limit, text);
}

static bool take_row(void *context, const csv_row *row, int64_t time_us, error *err)
{
    loading *self = context;
    past_order order = {time_us, .count = 1};
    if (self->orders.count == MAX_ROWS)
        return error_set(err, "a file has at most %d rows; split it by time", MAX_ROWS);
    if (!read_degrees(self, row, self->lat, 90, &order.latitude, err) ||
        !read_degrees(self, row, self->lon, 180, &order.longitude, err) ||
        (self->count && !count_cell_read(self->file, row, self->count, &order.count, err)))
        return false;
    const char *zone = table_cell(self->file, row, self->zone);
    bool has_place =
        !isnan(order.latitude + order.longitude) && (order.latitude != 0 || order.longitude != 0);
    if (!has_place && *zone)
        order = (past_order){time_us, .count = order.count, .zone = text_copy(zone)};
    if (!has_place && !*zone)
        self->placeless++;
    else
        array_push(&self->orders, order);
    return true;
}

static int compare_orders(const void *a, const void *b)
{
    const past_order *left = a, *right = b;
    if (left->time_us != right->time_us)
        return left->time_us < right->time_us ? -1 : 1;
    if (left->latitude != right->latitude)
        return left->latitude < right->latitude ? -1 : 1;
    if (left->longitude != right->longitude)
        return left->longitude < right->longitude ? -1 : 1;
    return strcasecmp(left->zone ? left->zone : "", right->zone ? right->zone : "");
}

static json_t *order_json(const past_order *order, double count)
{
    json_t *object = order->zone
                         ? json_pack("{ss}", "zone", order->zone)
                         : json_pack("{sf sf}", "lat", order->latitude, "lon", order->longitude);
    json_object_set_new(object, "time", json_real((double)order->time_us / SECOND_US));
    json_object_set_new(object, "count", json_integer(llround(count)));
    return object;
}

/* Orders of one time and place go as one count, so that sending a file again changes nothing. */
static bool send_all(loading *self, client *server, error *err)
{
    const past_order *next = self->orders.items, *end = next + self->orders.count;
    while (next < end) {
        json_t *batch = json_array();
        while (next < end && json_array_size(batch) < BATCH_ORDERS) {
            const past_order *first = next;
            double count = 0;
            for (; next < end && compare_orders(first, next) == 0; next++)
                count += isnan(next->count) ? 0 : next->count;
            json_array_append_new(batch, order_json(first, count));
        }
        buffer path = {0};
        url_path(&path, "/demand/orders");
        json_t *answer = client_call(server, "POST", buffer_text(&path),
                                     json_pack("{so}", "orders", batch), err);
        buffer_free(&path);
        if (!answer)
            return false;
        self->stored += integer_at(answer, "stored");
        self->too_old += integer_at(answer, "too_old");
        json_decref(answer);
    }
    return true;
}

static bool find_columns(loading *self, error *err)
{
    const table *file = self->file;
    self->lat = table_find(file, "lat", " pickuplat pickuplatitude lat latitude ");
    self->lon =
        table_find(file, "lon", " pickuplon pickuplng pickuplongitude lon lng long longitude ");
    self->zone = table_find(file, "zone", " pickupzone pulocationid zone ");
    self->count = count_column_find(file);
    if (!self->zone && !(self->lat && self->lon))
        return error_set(err,
                         "%s: no columns are known to hold lat and lon, or a zone; name them with "
                         "--map COLUMN=lat, lon or zone",
                         file->path);
    const column *numbers[] = {self->lat, self->lon, self->count};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i] && !table_check_numbers(file, numbers[i], err))
            return false;
    return true;
}

bool past_orders_send(const table *file, client *server, error *err)
{
    loading self = {file};
    bool ok = find_columns(&self, err) &&
              table_read(file, (table_visitor){take_row, &self, .warns = true}, err);
    if (ok && self.orders.count > 0) {
        qsort(self.orders.items, self.orders.count, sizeof *self.orders.items, compare_orders);
        ok = send_all(&self, server, err) || error_prefix(err, "%s", file->path);
    }
    if (ok && self.placeless)
        log_warning("%s: rows with no place are left out: %lld", file->path, self.placeless);
    if (ok && self.too_old)
        log_warning("%s: orders from before the last eight weeks are left out: %lld", file->path,
                    self.too_old);
    if (ok)
        log_info("%s: orders stored: %lld", file->path, self.stored);
    for (size_t i = 0; i < self.orders.count; i++)
        free(self.orders.items[i].zone);
    free(self.orders.items);
    return ok;
}
