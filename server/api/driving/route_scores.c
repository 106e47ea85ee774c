/* Drivers' and vehicles' scores, from the running totals. */
#include "server/api/routes.h"

#include "server/api/data/query.h"
#include "server/api/figures.h"
#include "server/api/results/current.h"
#include "server/api/results/report_choice.h"
#include "server/apps/scores.h"
#include "server/learning/learners.h"
#include "server/text/json_values.h"

#include <math.h>
#include <string.h>

enum { USUAL_ROWS = 1000 };

typedef struct {
    const report_row *row;
    double safety;
} ranked_row;

static int lowest_first(const void *a, const void *b)
{
    const ranked_row *first = a, *second = b;
    if (first->safety != second->safety)
        return first->safety < second->safety ? -1 : 1;
    return strcmp(first->row->name, second->row->name);
}

static json_t *factors_json(const score *scored)
{
    json_t *factors = json_array();
    for (const score_factor *at = scored->factors; at < scored->factors + SCORE_FACTORS; at++)
        if (at->count > 0 || at->minutes > 0)
            json_array_append_new(factors,
                                  json_pack("{ss sI so* so so}", "type", at->type, "count",
                                            (json_int_t)llround(at->count), "minutes",
                                            isnan(at->minutes) ? NULL : json_figure(at->minutes, 1),
                                            "safety_cost", json_figure(at->safety_cost, 1),
                                            "economy_cost", json_figure(at->economy_cost, 1)));
    return factors;
}

static json_t *score_json(const report_row *row, report_subject by, const kmeans *styles)
{
    score scored = score_of_totals(&row->sums);
    kmeans_point style;
    int group = style_of_totals(&row->sums, &style) ? kmeans_group(styles, &style) : -1;
    return json_pack("{so so so so ss? so}", SUBJECT_NAMES[by],
                     *row->name ? json_text(row->name) : json_null(), "distance_km",
                     json_figure(scored.distance_km, 1), "safety", json_figure(scored.safety, 1),
                     "economy", json_figure(scored.economy, 1), "style",
                     group < 0 ? NULL : STYLE_NAMES[group], "factors", factors_json(&scored));
}

static void reply_scores(request *call, const report *made, size_t limit)
{
    kmeans styles;
    learners_copy_styles(request_services(call)->learners, &styles);
    size_t count = made->rows.count;
    ranked_row *ranks = memory_new(count + 1, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        double safety = score_of_totals(&made->rows.items[i]->sums).safety;
        ranks[i] = (ranked_row){made->rows.items[i], isnan(safety) ? INFINITY : safety};
    }
    qsort(ranks, count, sizeof *ranks, lowest_first);
    json_t *scores = json_array();
    for (size_t i = 0; i < MIN(count, limit); i++)
        json_array_append_new(scores, score_json(ranks[i].row, made->query.by, &styles));
    free(ranks);
    reply_figures(call, json_pack("{so so}", "scores", scores, "count", json_count(count)));
}

static void answer(request *call, const report_query *query, size_t limit)
{
    history *store = report_history(call, &query->vehicles);
    if (!store)
        return;
    report made;
    error err;
    if (report_build(&made, store, query, &err))
        reply_scores(call, &made, limit);
    else
        reply_error(call, made.is_too_long ? HTTP_BAD_REQUEST : HTTP_INTERNAL_ERROR, "%s",
                    err.text);
    report_free(&made);
    history_close(store);
}

void route_scores(request *call)
{
    report_query query = {PERIOD_WHOLE, .driver = request_query(call, "driver")};
    int by = BY_DRIVER;
    int64_t limit = USUAL_ROWS;
    if (query_choice(call, "by", (const char *const[]){"vehicle", "driver", NULL}, &by) &&
        request_query_integer(call, "limit", 1, REPORT_MAX_ROWS, &limit) &&
        query_span(call, &query.from_us, &query.to_us) &&
        report_choose_vehicles(call, &query.vehicles) && results_are_current(call)) {
        query.by = (report_subject)by;
        answer(call, &query, (size_t)limit);
    }
    free(query.vehicles.items);
}
