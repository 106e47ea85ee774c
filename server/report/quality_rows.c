#include "server/report/quality_rows.h"

#include "server/text/json_values.h"

#include <math.h>

enum { MAX_ALERTS = 1000, SECONDS_PER_MINUTE = 60 };

static json_t *minute_json(int32_t minute)
{
    return json_integer((json_int_t)minute * SECONDS_PER_MINUTE);
}

/* A sketch knows no more than three digits. */
static json_t *quantile_json(const sketch *numbers, double share)
{
    double value = sketch_quantile(numbers, share);
    return json_figure(value, value == 0 ? 0 : 2 - (int)floor(log10(fabs(value))));
}

static void add_quantiles(json_t *row, const char *name, const sketch *numbers)
{
    if (numbers->count > 0)
        json_object_set_new(row, name,
                            json_pack("{so so so so}", "p01", quantile_json(numbers, 0.01), "p50",
                                      quantile_json(numbers, 0.5), "p90",
                                      quantile_json(numbers, 0.9), "p99",
                                      quantile_json(numbers, 0.99)));
}

static void add_counts(json_t *row, const quality_counts *counts)
{
    int64_t expected = counts_expected(counts);
    const struct {
        const char *name;
        int64_t count;
    } shown[] = {
        {"expected", expected},
        {"received", counts->of[COUNT_RECEIVED]},
        {"missing", counts->of[COUNT_MISSING]},
        {"invalid", counts_invalid(counts)},
        {"outlier", counts->of[COUNT_OUTLIER]},
        {"duplicate", counts->of[COUNT_DUPLICATE]},
        {"late", counts->of[COUNT_LATE]},
        {"filled", counts->of[COUNT_FILLED]},
    };
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_object_set_new_nocheck(row, shown[i].name, json_integer(shown[i].count));
    /* Rounded down, so that 100 means no fault at all. */
    double good = (double)(expected - counts_bad(counts)) * 10000 / (double)MAX(expected, 1);
    json_object_set_new(row, "good_pct", json_figure(floor(good) / 100, 2));
}

json_t *quality_row_json(registry *vehicles, const summary_query *query, const summary_row *row)
{
    json_t *object = json_object();
    if (query->step)
        json_object_set_new(object, "time", minute_json(row->minute));
    if (row->signal)
        json_object_set_new(object, "signal", json_text(row->signal));
    if (row->model)
        json_object_set_new(object, "model", json_text(row->model));
    if (row->version)
        json_object_set_new(object, "version", json_text(row->version));
    vehicle_info vehicle;
    if (row->vehicle &&
        registry_get_vehicle(vehicles, row->vehicle, &vehicle, &(error){0}) == REGISTRY_OK)
        json_object_set_new(object, "vehicle", json_text(vehicle.name));
    add_counts(object, &row->sums.counts);
    add_quantiles(object, "delay_s", &row->sums.delays_s);
    add_quantiles(object, "value", &row->sums.values);
    return object;
}

static void add_alert(void *list, const quality_alert *alert)
{
    /* clang-format off */
    json_array_append_new(list, json_pack("{so so so so so so so so}",
        "time", minute_json(alert->first_minute),
        "until", minute_json(alert->last_minute + 1),
        "signal", json_text(alert->signal),
        "model", json_text(alert->model),
        "version", json_text(alert->version),
        "version_before", json_text(alert->version_before),
        "invalid_pct", json_figure(100 * alert->invalid_share, 1),
        "usual_pct", json_figure(100 * alert->usual_share, 1)));
    /* clang-format on */
}

json_t *quality_alerts_json(history *store, int64_t from_us, int64_t to_us)
{
    json_t *list = json_array();
    history_read_quality_alerts(store, minute_of(CLAMP(from_us, -TIME_LIMIT_US, TIME_LIMIT_US)),
                                minute_of(CLAMP(to_us, -TIME_LIMIT_US, TIME_LIMIT_US) - 1),
                                MAX_ALERTS, add_alert, list);
    return list;
}
