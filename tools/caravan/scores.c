#include "common/base/log.h"
#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/event_list.h"

/* A row for each factor, under the name of whom it cost. */
static json_t *factors_of(const json_t *scores, const char *by)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(scores); i++) {
        const json_t *score = json_array_get(scores, i);
        json_t *factors = json_object_get(score, "factors");
        for (size_t at = 0; at < json_array_size(factors); at++)
            json_object_set(json_array_get(factors, at), by, json_object_get(score, by));
        json_array_extend(rows, factors);
    }
    return rows;
}

static void print_scores(const fleet_command *self, const char *by, bool explains)
{
    const json_t *scores = json_object_get(self->answer, "scores");
    if (!explains) {
        const listing_column columns[] = {{by},        {"distance_km"}, {"safety"},
                                          {"economy"}, {"style"},       {0}};
        listing_print(self->format, columns, scores);
        return;
    }
    const listing_column columns[] = {
        {by}, {"type"}, {"count"}, {"minutes"}, {"safety_cost"}, {"economy_cost"}, {0}};
    json_t *rows = factors_of(scores, by);
    listing_print(self->format, columns, rows);
    json_decref(rows);
}

int command_scores(int argc, char **argv)
{
    fleet_command self = {0};
    event_filter filter = {0};
    const char *by = NULL;
    bool explains = false;
    const command_spec spec = {
        "caravan scores",
        "[NAME] [OPTION]...",
        "Lists drivers' safety and economy scores, from 0 to 100, the lowest safety first; or one\n"
        "vehicle's. With the same options, \"caravan driving\" lists the events behind them.",
        (const option_spec[]){
            {"by", "SUBJECT", "driver or vehicle (driver, but with a NAME vehicle)", .text = &by},
            {"explain", NULL, "list what each type of event cost", .flag = &explains},
            EVENT_FILTER_OPTIONS(&filter),
            LISTING_OPTION(&self.format_name),
            {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list operands = fleet_command_start(&self, &spec, argc, argv);
    filter.vehicle = operands.count ? operands.items[0] : NULL;
    static const char *const SUBJECTS[] = {"driver", "vehicle", NULL};
    int subject = filter.vehicle != NULL;
    error err;
    if (by && !parse_choice(by, SUBJECTS, &subject, &err))
        return options_refuse(&spec, "--by: %s", err.text);
    by = SUBJECTS[subject];
    event_filter_path(&self, &spec, "scores", &filter);
    url_query(&self.path, "by", by);
    url_query(&self.path, "limit", filter.limit);
    if (!fleet_call(&self, "GET", NULL))
        return fleet_command_end(&self, false);
    print_scores(&self, by, explains);
    long long count = integer_at(self.answer, "count");
    if (!filter.limit && count > (long long)json_array_size(json_object_get(self.answer, "scores")))
        log_warning("these are the lowest of %lld; --limit gives more", count);
    return fleet_command_end(&self, true);
}
