#include "server/tracking/fleet_table.h"

#include "common/geo/globe.h"
#include "common/record/limits.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

const char *const FLEET_STATUS_NAMES[] = {"moving", "idle", "parked", "silent", NULL};

#define HELD_WITHIN_M 50.0

struct fleet_table {
    view_taker taker;
    int64_t silent_after_us;
    pthread_mutex_t lock;
    whereabouts_list rows;           /* by vehicle, each as of its own time */
    ARRAY(vehicle_errand *) errands; /* by vehicle; NULL until it has had one */
    ARRAY(uint64_t) changes;         /* by vehicle: the number of its last; 0 for a mirrored row */
    uint64_t last_change;
    fleet_source *fetch;
    void *context;
};

static void take_view(void *self, uint32_t vehicle, const vehicle_view *view)
{
    fleet_table_put(self, vehicle, view);
}

fleet_table *fleet_table_new(int64_t silent_after_us)
{
    fleet_table *self = memory_new(1, sizeof *self);
    self->taker = (view_taker){take_view, self};
    self->silent_after_us = silent_after_us;
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

fleet_table *fleet_table_new_like(const fleet_table *model)
{
    return fleet_table_new(model->silent_after_us);
}

view_taker *fleet_table_taker(fleet_table *self)
{
    return &self->taker;
}

void fleet_table_free(fleet_table *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->errands.count; i++)
        free(self->errands.items[i]);
    free(self->errands.items);
    free(self->rows.items);
    free(self->changes.items);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static whereabouts unheard(uint32_t vehicle)
{
    return (whereabouts){
        .vehicle = vehicle, .speed_kmh = NAN, .heading = NAN, .status = STATUS_SILENT};
}

/* The view holds a standing vehicle still, and with sparse fixes that may be a block away. */
static geo_place place_of(const vehicle_view *view)
{
    geo_place held = {view->position.latitude, view->position.longitude};
    const view_value *lat = &view->signals[VIEW_LAT], *lon = &view->signals[VIEW_LON];
    bool is_last_fix =
        lat->is_known && lon->is_known && MAX(lat->time_us, lon->time_us) == view->position.time_us;
    if (view->motion == MOTION_MOVING || !is_last_fix)
        return held;
    globe_point from = globe_point_at(held.latitude, held.longitude);
    globe_point to = globe_point_at(lat->value, lon->value);
    return globe_distance_m(&from, &to) <= HELD_WITHIN_M ? held
                                                         : (geo_place){lat->value, lon->value};
}

/* A phone cannot tell a cab that waits at a rank from one that is put away. */
static bool is_at_work(const vehicle_view *view)
{
    if (view->duty != DUTY_UNKNOWN)
        return view->duty == DUTY_ON;
    bool tells_engine = view->signals[VIEW_RPM].time_us || view->signals[VIEW_IGNITION].time_us ||
                        view->signals[VIEW_FUEL_RATE].time_us;
    return view->motion != MOTION_PARKED || !tells_engine;
}

static whereabouts row_of(const fleet_table *self, uint32_t vehicle, const vehicle_view *view)
{
    static const uint8_t STATUSES[] = {[MOTION_PARKED] = STATUS_PARKED,
                                       [MOTION_IDLE] = STATUS_IDLE,
                                       [MOTION_MOVING] = STATUS_MOVING};
    if (view->time_us == 0)
        return unheard(vehicle);
    const view_value *heading = &view->signals[VIEW_HEADING];
    geo_place place = place_of(view);
    bool is_lost = !view->position.is_known ||
                   (view->motion == MOTION_MOVING &&
                    view->time_us - view->position.time_us > self->silent_after_us);
    return (whereabouts){
        .latitude = place.latitude,
        .longitude = place.longitude,
        .time_us = view->time_us,
        .position_us = view->position.time_us,
        .vehicle = vehicle,
        .speed_kmh = view->speed_source == SOURCE_NONE ? NAN : (float)view->speed_kmh,
        .heading = heading->is_known ? (float)heading->value : NAN,
        .status = STATUSES[view->motion],
        .has_data = true,
        .has_position = view->position.is_known,
        .is_free = !is_lost && is_at_work(view) && view->order_stage == ORDER_NONE,
    };
}

static void age(const fleet_table *self, whereabouts *row, int64_t now_us)
{
    int64_t silence_us = now_us - row->time_us;
    if (silence_us <= self->silent_after_us)
        return;
    row->is_free = false;
    if (row->status != STATUS_PARKED || silence_us > PARKED_SILENCE_US)
        row->status = STATUS_SILENT;
}

static void put(fleet_table *self, const whereabouts *row, const vehicle_errand *errand,
                bool is_own)
{
    bool has_errand = *errand->driver || *errand->trouble_codes[0] ||
                      errand->duty != DUTY_UNKNOWN || errand->order_stage != ORDER_NONE;
    pthread_mutex_lock(&self->lock);
    while (self->rows.count <= row->vehicle) {
        array_push(&self->rows, unheard((uint32_t)self->errands.count));
        array_push(&self->errands, NULL);
        array_push(&self->changes, 0);
    }
    self->changes.items[row->vehicle] = is_own ? ++self->last_change : 0;
    self->rows.items[row->vehicle] = *row;
    vehicle_errand **kept = &self->errands.items[row->vehicle];
    if (*kept)
        **kept = *errand;
    else if (has_errand)
        *kept = memory_copy(errand, sizeof *errand);
    pthread_mutex_unlock(&self->lock);
}

void fleet_table_put(fleet_table *self, uint32_t vehicle, const vehicle_view *view)
{
    whereabouts row = row_of(self, vehicle, view);
    vehicle_errand errand = {.duty = view->duty, .order_stage = view->order_stage};
    memcpy(errand.driver, view->driver, sizeof errand.driver);
    memcpy(errand.order, view->order, sizeof errand.order);
    memcpy(errand.trouble_codes, view->trouble_codes, sizeof errand.trouble_codes);
    put(self, &row, &errand, true);
}

void fleet_table_copy(fleet_table *self, fleet_table *source, uint32_t vehicle)
{
    vehicle_errand errand;
    whereabouts unaged = fleet_table_get(source, vehicle, -TIME_LIMIT_US, &errand);
    put(self, &unaged, &errand, true);
}

void fleet_table_forget(fleet_table *self, uint32_t vehicle)
{
    fleet_table_put(self, vehicle, &(vehicle_view){0});
}

void fleet_table_list(fleet_table *self, int64_t now_us, whereabouts_list *rows)
{
    rows->count = 0;
    pthread_mutex_lock(&self->lock);
    array_reserve(rows, self->rows.count + 1);
    for (size_t i = 0; i < self->rows.count; i++)
        if (self->rows.items[i].has_data)
            rows->items[rows->count++] = self->rows.items[i];
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < rows->count; i++)
        age(self, &rows->items[i], now_us);
}

whereabouts fleet_table_get(fleet_table *self, uint32_t vehicle, int64_t now_us,
                            vehicle_errand *errand)
{
    pthread_mutex_lock(&self->lock);
    bool is_listed = vehicle < self->rows.count;
    whereabouts row = is_listed ? self->rows.items[vehicle] : unheard(vehicle);
    const vehicle_errand *known = is_listed ? self->errands.items[vehicle] : NULL;
    if (errand)
        *errand = known ? *known : (vehicle_errand){0};
    pthread_mutex_unlock(&self->lock);
    age(self, &row, now_us);
    return row;
}

void fleet_table_set_source(fleet_table *self, fleet_source *fetch, void *context)
{
    self->fetch = fetch;
    self->context = context;
}

void fleet_table_update(fleet_table *self)
{
    if (self->fetch)
        self->fetch(self->context);
}

void fleet_table_mirror(fleet_table *self, const whereabouts *row, const vehicle_errand *errand)
{
    put(self, row, errand, false);
}

uint64_t fleet_table_read_changes(fleet_table *self, fleet_changes *wanted, fleet_row_taker *take,
                                  void *context)
{
    static const vehicle_errand NONE;
    pthread_mutex_lock(&self->lock);
    uint32_t next = wanted->next_vehicle;
    for (size_t taken = 0; next < self->rows.count && taken < wanted->most; next++) {
        if (self->changes.items[next] <= wanted->after ||
            !partitions_have(wanted->partitions, next))
            continue;
        const vehicle_errand *errand = self->errands.items[next];
        take(context, &self->rows.items[next], errand ? errand : &NONE);
        taken++;
    }
    wanted->next_vehicle = next < self->rows.count ? next : 0;
    uint64_t last_change = self->last_change;
    pthread_mutex_unlock(&self->lock);
    return last_change;
}
