#include "server/report/report.h"

#include "server/store/results.h"
#include "server/stream/archive/scan.h"

#include <search.h>
#include <string.h>

const char *const PERIOD_NAMES[] = {"day", "week", "month", "all", NULL};
const char *const SUBJECT_NAMES[] = {"vehicle", "driver", "fleet", NULL};

typedef struct {
    report *report;
    history *store;
    void *rows; /* a tsearch tree */
    report_row *latest;
    const char *vehicle;
} builder;

bool report_list_vehicles(registry *source, const char *group, report_vehicles *vehicles,
                          error *err)
{
    vehicle_info vehicle = {0};
    registry_result result;
    while ((result = registry_next_vehicle(source, vehicle.name, group, &vehicle, err)) ==
           REGISTRY_OK) {
        array_push(vehicles, (report_vehicle){vehicle.id});
        memcpy(vehicles->items[vehicles->count - 1].name, vehicle.name, NAME_SIZE);
    }
    return result == REGISTRY_NOT_FOUND;
}

static int compare_rows(const void *a, const void *b)
{
    const report_row *left = a, *right = b;
    if (left->start_us != right->start_us)
        return left->start_us < right->start_us ? -1 : 1;
    return strcmp(left->name, right->name);
}

static int compare_places(const void *a, const void *b)
{
    return compare_rows(*(report_row *const *)a, *(report_row *const *)b);
}

/* NULL where there would be too many. */
static report_row *open_row(builder *self, int64_t time_us, const char *name)
{
    const report_query *query = &self->report->query;
    report_row *latest = self->latest;
    bool is_in_period = latest && time_us >= latest->start_us && time_us < latest->end_us;
    if (is_in_period && strcmp(latest->name, name) == 0)
        return latest;
    report_row wanted = {query->from_us, query->to_us, (char *)name};
    if (query->period != PERIOD_WHOLE) {
        wanted.start_us = period_start_us(query->zone, query->period, time_us, 0);
        wanted.end_us = period_start_us(query->zone, query->period, time_us, 1);
    }
    report_row **found = tfind(&wanted, &self->rows, compare_rows);
    if (found)
        return self->latest = *found;
    self->report->is_too_long = self->report->rows.count == REPORT_MAX_ROWS;
    if (self->report->is_too_long)
        return NULL;
    wanted.name = text_copy(name);
    self->latest = memory_copy(&wanted, sizeof wanted);
    array_push(&self->report->rows, self->latest);
    tsearch(self->latest, &self->rows, compare_rows);
    return self->latest;
}

static void take_totals(void *context, const stored_totals *totals)
{
    builder *self = context;
    const report_query *query = &self->report->query;
    if (query->driver && strcmp(query->driver, totals->driver) != 0)
        return;
    report_row *row = open_row(self, totals->bucket_us,
                               query->by == BY_VEHICLE  ? self->vehicle
                               : query->by == BY_DRIVER ? totals->driver
                                                        : "");
    if (row && !total_sums_add(&row->sums, totals->sums))
        history_report_damage(self->store, "a running total");
}

static void settle_span(report_query *query, history *store)
{
    static const int USUAL_PERIODS[] = {[PERIOD_DAY] = 31, [PERIOD_WEEK] = 13, [PERIOD_MONTH] = 12};
    bool has_start = query->from_us != REPORT_DEFAULT_US;
    if (query->to_us == REPORT_DEFAULT_US) {
        query->to_us = has_start ? query->from_us : 0;
        for (size_t i = 0; i < query->vehicles.count; i++)
            query->to_us =
                MAX(query->to_us, history_newest_bucket(store, query->vehicles.items[i].id) + 1);
    }
    query->from_us = CLAMP(query->from_us, -TIME_LIMIT_US, TIME_LIMIT_US);
    query->to_us = CLAMP(query->to_us, -TIME_LIMIT_US, TIME_LIMIT_US);
    period_kind period = query->period;
    if (period == PERIOD_WHOLE) {
        query->from_us = has_start ? time_floor(query->from_us, BUCKET_US) : 0;
        query->to_us = time_floor(query->to_us - 1, BUCKET_US) + BUCKET_US;
        return;
    }
    query->to_us = period_start_us(query->zone, period, query->to_us - 1, 1);
    query->from_us =
        has_start ? period_start_us(query->zone, period, query->from_us, 0)
                  : period_start_us(query->zone, period, query->to_us, -USUAL_PERIODS[period]);
}

static void keep_row(void *row)
{
    (void)row;
}

bool report_build(report *self, history *store, const report_query *query, error *err)
{
    *self = (report){*query};
    settle_span(&self->query, store);
    builder making = {self, store};
    for (size_t i = 0; i < query->vehicles.count && !self->is_too_long; i++) {
        making.vehicle = query->vehicles.items[i].name;
        history_read_totals(store, query->vehicles.items[i].id, self->query.from_us,
                            self->query.to_us, take_totals, &making);
    }
    tdestroy(making.rows, keep_row);
    if (self->rows.count > 0)
        qsort(self->rows.items, self->rows.count, sizeof(report_row *), compare_places);
    for (size_t i = 0, count = app_total_count(); i < self->rows.count; i++)
        for (size_t total = 0; total < count; total++)
            total_sums_add_one(&self->sums, total, self->rows.items[i]->sums.amounts[total]);
    return history_check(store, err) &&
           (!self->is_too_long ||
            error_set(err,
                      "a report has at most %d rows; choose longer periods, less time or a group",
                      REPORT_MAX_ROWS));
}

void report_free(report *self)
{
    for (size_t i = 0; i < self->rows.count; i++) {
        free(self->rows.items[i]->name);
        free(self->rows.items[i]);
    }
    free(self->rows.items);
}
