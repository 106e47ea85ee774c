#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/forecast/backtest.h"
#include "tools/caravan/forecast/past_orders.h"
#include "tools/caravan/spelling_flags.h"
#include "tools/caravan/time_range.h"

#include <string.h>

static const listing_column ZONE_COLUMNS[] = {{"zone"}, {"last"}, {"expected"}, {"free"}, {0}};
static const listing_column SERIES_COLUMNS[] = {
    {"time", NULL, CELL_TIME}, {"actual"}, {"predicted"}, {0}};
static const listing_column MOVE_COLUMNS[] = {{"vehicle"},     {"from"},         {"to"},
                                              {"lat"},         {"lon"},          {"distance_km"},
                                              {"chance_here"}, {"chance_there"}, {0}};

typedef struct {
    fleet_command command;
    const char *backtest, *horizon, *hours;
    time_range range;
    spelling_flags spelling;
    table_options table;
} forecast_job;

static int exit_code(bool ok, const error *err)
{
    if (!ok)
        log_error("%s", err->text);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

static int backtest(forecast_job *self, const command_spec *spec)
{
    int64_t horizon_us = HOUR_US;
    int as_iso = 0;
    error err;
    if (self->horizon && !parse_duration(self->horizon, &horizon_us, &err))
        return options_refuse(spec, "--horizon: %s", err.text);
    if (horizon_us <= 0 || horizon_us > 7 * DAY_US)
        return options_refuse(spec, "--horizon: expected more than 0 and at most 7d, got \"%s\"",
                              self->horizon);
    if (self->range.spelling &&
        !parse_choice(self->range.spelling, (const char *[]){"unix", "iso", NULL}, &as_iso, &err))
        return options_refuse(spec, "--time: %s", err.text);
    table file;
    bool ok = table_open(&file, self->backtest, &self->table, &err) &&
              backtest_run(&file, horizon_us, as_iso, &err);
    table_close(&file);
    return exit_code(ok, &err);
}

static int learn(forecast_job *self, const char *path)
{
    table file;
    error err;
    bool ok = table_open(&file, path, &self->table, &err) &&
              past_orders_send(&file, &self->command.server, &err);
    table_close(&file);
    return exit_code(ok, &err);
}

static int forget(forecast_job *self, const command_spec *spec)
{
    error err;
    url_path(&self->command.path, "/demand/orders");
    if (!time_range_query(&self->range, &self->command.path, &err))
        return options_refuse(spec, "%s", err.text);
    if (!fleet_call(&self->command, "DELETE", NULL))
        return EXIT_FAILED;
    log_info("orders removed: %lld", integer_at(self->command.answer, "removed"));
    return EXIT_DONE;
}

/* The path is set. */
static int show(fleet_command *command, const char *list, const listing_column *columns)
{
    url_query(&command->path, "wait", "true");
    if (!fleet_call(command, "GET", NULL))
        return EXIT_FAILED;
    const json_t *rows = json_object_get(command->answer, list);
    listing_print(command->format, columns, rows);
    if (columns == ZONE_COLUMNS && json_array_size(rows) == 0)
        log_info(
            "there are no zones; make some with \"caravan fence grid\" or \"fence add --zone\"");
    else if (integer_at(command->answer, "orders_outside"))
        log_info("orders that lie in no zone: %lld", integer_at(command->answer, "orders_outside"));
    return EXIT_DONE;
}

static int run(forecast_job *self, const command_spec *spec, operand_list words)
{
    error err;
    for (size_t i = 0; i < self->table.maps.count; i++)
        if (!strchr(self->table.maps.items[i], '='))
            return options_refuse(spec, "--map: expected COLUMN=ROLE, got \"%s\"",
                                  self->table.maps.items[i]);
    if (!spelling_flags_apply(&self->spelling, &self->table, &err))
        return options_refuse(spec, "%s", err.text);
    if (self->backtest && words.count == 0)
        return backtest(self, spec);
    if (self->backtest || self->horizon)
        return options_refuse(spec,
                              "expected --backtest FILE --horizon DURATION, and no other words");
    const char *action = words.count ? words.items[0] : "zones";
    fleet_command *command = &self->command;
    if (strcmp(action, "zones") == 0 && words.count <= 1) {
        url_path(&command->path, "/demand");
        return show(command, "zones", ZONE_COLUMNS);
    }
    if (strcmp(action, "series") == 0) {
        url_path(&command->path, "/demand/series");
        url_query(&command->path, "zone", words.count == 2 ? words.items[1] : NULL);
        url_query(&command->path, "hours", self->hours);
        return show(command, "series", SERIES_COLUMNS);
    }
    if (strcmp(action, "advice") == 0 && words.count == 1) {
        url_path(&command->path, "/demand/advice");
        return show(command, "moves", MOVE_COLUMNS);
    }
    if (strcmp(action, "learn") == 0 && words.count == 2)
        return learn(self, words.items[1]);
    if (strcmp(action, "forget") == 0 && words.count == 1)
        return forget(self, spec);
    return options_refuse(spec, "expected one of these:\n%s", spec->arguments);
}

int command_forecast(int argc, char **argv)
{
    forecast_job self = {.table.needs_dates = true};
    const command_spec spec = {
        "caravan forecast",
        "[zones]\nseries [ZONE] [--hours N]\nadvice\nlearn FILE\nforget [--from TIME] [--to TIME]\n"
        "--backtest FILE --horizon DURATION",
        "Shows the orders expected in each zone in the next 30 minutes, their series by half "
        "hour,\n"
        "or where to send free vehicles. \"learn\" adds a CSV of orders that no vehicle reported,\n"
        "with a time and lat and lon or a zone; \"forget\" removes such orders. --backtest needs "
        "no\n"
        "server: it predicts each row of a CSV of time,count, and writes time,actual,predicted.",
        (const option_spec[]){
            {"backtest", "FILE", "counts at equal steps, such as half hours",
             .text = &self.backtest},
            {"horizon", "DURATION", "predict from rows at least this much older (1h)",
             .text = &self.horizon},
            {"hours", "N", "how far back a series goes (24)", .text = &self.hours},
            {"map", "COLUMN=ROLE", "time, count, lat, lon or zone", .list = &self.table.maps},
            {"columns", "A,B,...", "the titles, for a file without a header",
             .text = &self.table.columns},
            {"encoding", "NAME", "of the file, if it is not UTF-8", .text = &self.table.encoding},
            {"skip-bad-rows", NULL, "go on past rows whose time cannot be read",
             .flag = &self.table.skips_bad_rows},
            SPELLING_OPTIONS(&self.spelling),
            TIME_RANGE_OPTIONS(&self.range),
            LISTING_OPTION(&self.command.format_name),
            {0}},
        CLIENT_OPTIONS(&self.command.server),
        .max_operands = 2,
    };
    int status = run(&self, &spec, fleet_command_start(&self.command, &spec, argc, argv));
    free(self.table.maps.items);
    fleet_command_end(&self.command, true);
    return status;
}
