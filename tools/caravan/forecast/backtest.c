#include "tools/caravan/forecast/backtest.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/demand/forecaster.h"
#include "common/signal/text.h"
#include "tools/caravan/forecast/count_rows.h"

#include <math.h>
#include <stdio.h>

enum { WARM_UP_WEEKS = 5 };

/* Absolute errors, over the rows after the warm-up. */
typedef struct {
    double ours, last_weeks;
    size_t count;
} error_sums;

static int clock_shift_of(const count_rows *input, int64_t slot)
{
    int64_t time_us = input->rows.items[0].time_us + slot * input->step_us;
    return input->step_us > HOUR_US ? 0 : (int)(local_offset_us(time_us) / input->step_us);
}

static void print_row(const count_row *row, double predicted, bool iso_times)
{
    char time[TIME_TEXT_SIZE], actual[NUMBER_TEXT_SIZE] = "";
    (iso_times ? format_time_iso : format_time)(row->time_us, time);
    if (!isnan(row->count))
        format_number(row->count, actual);
    printf("%s,%s,%.3f\n", time, actual, predicted);
}

static void score(error_sums *sums, const demand_series *series, double predicted)
{
    series_question asked = demand_series_newest(series, 1);
    double actual = demand_series_count(series, asked.slot);
    double last_week = demand_series_count(series, demand_series_days_before(series, asked, 7));
    if (asked.slot >= 7 * WARM_UP_WEEKS * demand_series_slots_per_day(series) &&
        !isnan(actual + last_week))
        *sums = (error_sums){sums->ours + fabs(actual - predicted),
                             sums->last_weeks + fabs(actual - last_week), sums->count + 1};
}

static error_sums predict_rows(const count_rows *input, int lead, bool iso_times)
{
    demand_series *series = demand_series_new((int)(DAY_US / input->step_us));
    forecaster model = forecaster_start(lead);
    double *waiting = memory_new((size_t)lead, sizeof *waiting), latest = 0;
    error_sums sums = {0};
    const count_row *row = input->rows.items, *end = row + input->rows.count;
    for (int64_t slot = 0; row < end; slot++) {
        double *predicted = &waiting[slot % lead];
        demand_series_append(series, row->slot == slot ? row->count : NAN,
                             clock_shift_of(input, slot));
        score(&sums, series, *predicted);
        for (; row < end && row->slot == slot; row++)
            print_row(row, *predicted, iso_times);
        forecaster_learn(&model, series);
        double next = forecaster_predict(&model, series, clock_shift_of(input, slot + lead));
        *predicted = latest = isnan(next) ? latest : next;
    }
    free(waiting);
    demand_series_free(series);
    return sums;
}

bool backtest_run(const table *file, int64_t horizon_us, bool iso_times, error *err)
{
    count_rows input = {0};
    bool ok = count_rows_read(file, &input, err);
    if (ok) {
        puts("time,actual,predicted");
        int lead = (int)((horizon_us + input.step_us - 1) / input.step_us);
        error_sums sums = predict_rows(&input, lead, iso_times);
        if (sums.last_weeks > 0)
            log_info("after %d weeks of warm-up, the mean absolute error is %.4g, which is %.3f of "
                     "that of \"same as last week\"",
                     WARM_UP_WEEKS, sums.ours / (double)sums.count, sums.ours / sums.last_weeks);
    }
    free(input.rows.items);
    return ok;
}
