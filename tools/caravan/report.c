#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

#include <string.h>

static const char *const FORMATS[] = {"table", "csv", "json", "html", NULL};

/* A terminal has no room for columns that are all zero. */
static bool show_table(fleet_command *self)
{
    if (!fleet_call(self, "GET", NULL))
        return false;
    ARRAY(listing_column) columns = {0};
    array_push(&columns, (listing_column){"period"});
    if (strcmp(text_at(self->answer, "by"), "fleet") != 0)
        array_push(&columns, (listing_column){text_at(self->answer, "by")});
    const char *name = NULL;
    json_t *total = NULL;
    json_object_foreach (json_object_get(self->answer, "total"), name, total)
        if (json_number_value(total) != 0)
            array_push(&columns, (listing_column){name});
    array_push(&columns, (listing_column){0});
    listing_print(LISTING_TABLE, columns.items, json_object_get(self->answer, "rows"));
    free(columns.items);
    return true;
}

int command_report(int argc, char **argv)
{
    fleet_command self = {0};
    const char *period = NULL, *by = NULL, *zone = NULL, *from = NULL, *to = NULL;
    const char *group = NULL, *driver = NULL, *format_name = NULL;
    const option_spec options[] = {
        {"period", "PERIOD", "day, week, month or all (day)", .text = &period},
        {"by", "SUBJECT", "vehicle, driver or fleet (vehicle)", .text = &by},
        {"zone", "ZONE", "whose days these are, such as Europe/Berlin (UTC)", .text = &zone},
        {"from", "DATE", "the first day, such as 2026-03-01", .text = &from},
        {"to", "DATE", "end before this day", .text = &to},
        {"group", "GROUP", "only the vehicles of a group", .text = &group},
        {"driver", "DRIVER", "only this driver", .text = &driver},
        {"format", "FORMAT", "table, csv, json, or html to print (a table on a terminal, else CSV)",
         .text = &format_name},
        {0},
    };
    const command_spec spec = {
        "caravan report",
        "[NAME] [OPTION]...",
        "Sums distance, fuel, hours, fares and events, for the fleet or for one vehicle. Without\n"
        "--from, it covers the 31 days, 13 weeks or 12 months that end with the newest data.",
        options,
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list names = fleet_command_start(&self, &spec, argc, argv);
    int format = (int)self.format;
    error err;
    if (format_name && !parse_choice(format_name, FORMATS, &format, &err)) {
        fleet_command_end(&self, false);
        return options_refuse(&spec, "--format: %s", err.text);
    }
    url_path(&self.path, "/reports");
    const char *const parameters[][2] = {
        {"period", period},
        {"by", by},
        {"zone", zone},
        {"from", from},
        {"to", to},
        {"group", group},
        {"driver", driver},
        {"vehicle", names.count ? names.items[0] : NULL},
        {"format", format == LISTING_TABLE ? NULL : FORMATS[format]}};
    for (size_t i = 0; i < COUNT_OF(parameters); i++)
        url_query(&self.path, parameters[i][0], parameters[i][1]);
    bool ok = format == LISTING_TABLE ? show_table(&self) : fleet_pass_on(&self);
    bool is_misused = self.server.status == 400;
    int status = fleet_command_end(&self, ok);
    return is_misused ? EXIT_USAGE : status;
}
