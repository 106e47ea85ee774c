#include "server/stream/quality/summary.h"

#include "common/record/limits.h"
#include "server/stream/quality/sheet.h"

#include <search.h>
#include <string.h>

typedef struct {
    summary *into;
    history *store;
    const summary_query *query;
    int32_t first_minute, end_minute;
    size_t sheets_read;
    bool is_too_large;

    bool *signal_is_chosen;      /* by label */
    const quality_label *cohort; /* whose roll-ups are being read */
    void *tree;                  /* of the rows, for tsearch */
    summary_row *last_row;
    sheet page;
} reading;

static void free_row(summary_row *row)
{
    free(row->sums.values.items);
    free(row->sums.delays_s.items);
    free(row);
}

void summary_free(summary *self)
{
    for (size_t i = 0; i < self->rows.count; i++)
        free_row(self->rows.items[i]);
    free(self->rows.items);
    label_list_free(&self->signals);
    label_list_free(&self->cohorts);
    *self = (summary){0};
}

/* NULL is what rows are not told apart by. */
static int compare_texts(const char *left, const char *right)
{
    return left && right && left != right ? strcmp(left, right) : 0;
}

static int compare_rows(const void *a, const void *b)
{
    const summary_row *left = a, *right = b;
    int order = (left->minute > right->minute) - (left->minute < right->minute);
    order = order ? order : compare_texts(left->signal, right->signal);
    order = order ? order : compare_texts(left->model, right->model);
    order = order ? order : compare_texts(left->version, right->version);
    return order ? order : (left->vehicle > right->vehicle) - (left->vehicle < right->vehicle);
}

static int by_labels(const void *a, const void *b)
{
    return compare_rows(*(summary_row *const *)a, *(summary_row *const *)b);
}

static bool admits_cohort(const summary_query *query, const quality_label *cohort)
{
    return cohort && (!query->model || strcasecmp(query->model, cohort->name) == 0) &&
           (!query->version || strcasecmp(query->version, cohort->version) == 0);
}

/* NULL unless it is chosen. */
static const quality_label *chosen_signal(const reading *self, uint64_t key)
{
    const quality_label *signal = label_find(&self->into->signals, key);
    return signal && self->signal_is_chosen[signal - self->into->signals.items] ? signal : NULL;
}

static void add(reading *self, const quality_label *signal, const quality_label *cohort,
                uint32_t vehicle, int32_t minute, const rollup_row *sums)
{
    const summary_query *query = self->query;
    summary_row wanted = {query->step ? span_start(minute, query->step) : 0,
                          query->by_vehicle ? vehicle : 0, query->by_signal ? signal->name : NULL,
                          query->by_model ? cohort->name : NULL,
                          query->by_version ? cohort->version : NULL};
    if (!self->last_row || compare_rows(self->last_row, &wanted) != 0) {
        summary_row **found = tsearch(&wanted, &self->tree, compare_rows);
        if (!found)
            abort();
        if (*found == &wanted) {
            *found = memory_copy(&wanted, sizeof wanted);
            array_push(&self->into->rows, *found);
            self->is_too_large |= self->into->rows.count > SUMMARY_MAX_ROWS;
        }
        self->last_row = *found;
    }
    rollup_row_merge(&self->last_row->sums, sums);
}

static bool take_rollup(void *context, uint32_t vehicle, int32_t minute, bytes content)
{
    reading *self = context;
    rollup sums = {0};
    if (!rollup_read(&sums, content))
        history_report_damage(self->store, "a quality roll-up");
    for (size_t i = 0; i < sums.count; i++) {
        const quality_label *signal = chosen_signal(self, sums.items[i].key);
        if (!self->query->by_signal) /* values of different signals do not mix */
            sums.items[i].values.count = 0;
        if (signal)
            add(self, signal, self->cohort, vehicle, minute, &sums.items[i]);
    }
    rollup_free(&sums);
    return !self->is_too_large;
}

static void read_rollups(reading *self, span_minutes span, int32_t first_minute, int32_t end_minute)
{
    const label_list *cohorts = &self->into->cohorts;
    for (size_t i = 0; i < cohorts->count && first_minute < end_minute; i++) {
        self->cohort = &cohorts->items[i];
        if (admits_cohort(self->query, self->cohort) && !self->is_too_large)
            history_read_rollups(self->store,
                                 &(rollup_name){self->cohort->key, (int32_t)span, first_minute},
                                 end_minute, take_rollup, self);
    }
}

/* Whole days come from the days' roll-ups, and the rest from the hours'. */
static void read_longest_rollups(reading *self)
{
    int32_t first_day = span_start(self->first_minute + SPAN_DAY - 1, SPAN_DAY);
    int32_t end_day = span_start(self->end_minute, SPAN_DAY);
    if (first_day >= end_day)
        first_day = end_day = self->end_minute;
    read_rollups(self, SPAN_HOUR, self->first_minute, first_day);
    read_rollups(self, SPAN_DAY, first_day, end_day);
    read_rollups(self, SPAN_HOUR, end_day, self->end_minute);
}

/* Minutes of the open sheet, all of one cohort and step. */
static void add_minutes(reading *self, uint32_t vehicle, int32_t hour, int first, int end)
{
    const quality_label *cohort = label_find(&self->into->cohorts, self->page.cohorts[first]);
    uint64_t minutes = (UINT64_C(1) << end) - (UINT64_C(1) << first);
    for (size_t i = 0; admits_cohort(self->query, cohort) && i < self->page.rows.count; i++) {
        const sheet_row *row = &self->page.rows.items[i];
        const quality_label *signal = chosen_signal(self, row->key);
        if (signal && sheet_minutes(row) & minutes)
            add(self, signal, cohort, vehicle, hour + first,
                &(rollup_row){.counts = sheet_sum(row, minutes)});
    }
}

static bool take_sheet(void *context, uint32_t vehicle, int32_t hour, bytes content)
{
    reading *self = context;
    const summary_query *query = self->query;
    self->is_too_large |= ++self->sheets_read > SUMMARY_MAX_SHEETS;
    if (query->admits && !query->admits(query->context, vehicle))
        return !self->is_too_large;
    if (!sheet_read(&self->page, content))
        history_report_damage(self->store, "a quality sheet");
    int last = MIN(self->end_minute - hour, SPAN_HOUR);
    for (int first = MAX(self->first_minute - hour, 0), end; first < last; first = end) {
        for (end = first + 1; end < last && query->step != SPAN_MINUTE &&
                              self->page.cohorts[end] == self->page.cohorts[first];)
            end++;
        add_minutes(self, vehicle, hour, first, end);
    }
    return !self->is_too_large;
}

static void read_sheets(reading *self)
{
    uint32_t vehicle = self->query->vehicle;
    buffer content = {0};
    for (int32_t hour = span_start(self->first_minute, SPAN_HOUR);
         !self->is_too_large &&
         (hour = history_next_sheet(self->store, vehicle, hour)) < self->end_minute;
         hour += SPAN_HOUR) {
        if (vehicle) {
            history_get_sheet(self->store, vehicle, hour, &content);
            take_sheet(self, vehicle, hour, buffer_bytes(&content));
        } else {
            history_read_sheets(self->store, hour, take_sheet, self);
        }
    }
    buffer_free(&content);
    sheet_free(&self->page);
}

/* Such as those that have duplicates alone. */
static void drop_empty_rows(summary *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        summary_row *row = self->rows.items[i];
        if (counts_expected(&row->sums.counts) + row->sums.counts.of[COUNT_FILLED] > 0)
            self->rows.items[kept++] = row;
        else
            free_row(row);
    }
    self->rows.count = kept;
}

static void keep_row(void *row)
{
    (void)row;
}

summary_result summary_read(summary *self, history *store, const summary_query *query, error *err)
{
    *self = (summary){0};
    history_list_labels(store, LABEL_SIGNAL, &self->signals);
    history_list_labels(store, LABEL_COHORT, &self->cohorts);
    span_minutes unit = query->step ? query->step : SPAN_HOUR;
    int64_t from_us = CLAMP(query->from_us, -TIME_LIMIT_US, TIME_LIMIT_US);
    int64_t to_us = CLAMP(query->to_us, -TIME_LIMIT_US, TIME_LIMIT_US);
    reading state = {self, store, query, span_start(minute_of(from_us), unit),
                     span_start(minute_of(to_us - 1), unit) + (int32_t)unit};
    state.signal_is_chosen = memory_new(self->signals.count + 1, sizeof(bool));
    for (size_t i = 0; i < self->signals.count; i++)
        state.signal_is_chosen[i] = name_is_chosen(query->signals, self->signals.items[i].name);

    if (query->by_vehicle || query->vehicle || query->admits)
        read_sheets(&state);
    else if (query->step)
        read_rollups(&state, query->step, state.first_minute, state.end_minute);
    else
        read_longest_rollups(&state);

    tdestroy(state.tree, keep_row);
    free(state.signal_is_chosen);
    drop_empty_rows(self);
    if (self->rows.count > 0)
        qsort(self->rows.items, self->rows.count, sizeof(summary_row *), by_labels);
    if (!history_check(store, err))
        return SUMMARY_FAILED;
    if (!state.is_too_large)
        return SUMMARY_OK;
    error_format(err,
                 "that is over %d rows, or %d hours of single vehicles; ask for a shorter "
                 "stretch, a longer step, or fewer signals",
                 SUMMARY_MAX_ROWS, SUMMARY_MAX_SHEETS);
    return SUMMARY_TOO_LARGE;
}

static int by_badness(const void *a, const void *b)
{
    int64_t left = counts_bad(&(*(summary_row *const *)a)->sums.counts);
    int64_t right = counts_bad(&(*(summary_row *const *)b)->sums.counts);
    return left != right ? (left < right) - (left > right) : by_labels(a, b);
}

void summary_keep_worst(summary *self, size_t count)
{
    if (self->rows.count > 0)
        qsort(self->rows.items, self->rows.count, sizeof(summary_row *), by_badness);
    while (self->rows.count > count)
        free_row(self->rows.items[--self->rows.count]);
}
