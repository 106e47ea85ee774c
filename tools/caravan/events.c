#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/time_range.h"

/* CSV and JSON are passed on as they come, however many events there are. */
static bool show_events(fleet_command *self, bool times_are_spelled)
{
    if (self->format == LISTING_TABLE) {
        const listing_column columns[] = {
            {"time", .kind = times_are_spelled ? CELL_PLAIN : CELL_TIME},
            {"type"},
            {"details"},
            {0}};
        if (!fleet_call(self, "GET", NULL))
            return false;
        listing_print(self->format, columns, self->answer);
        return true;
    }
    url_query(&self->path, "format", self->format == LISTING_CSV ? "csv" : "json");
    return fleet_pass_on(self);
}

int command_events(int argc, char **argv)
{
    fleet_command self = {0};
    word_list types = {0};
    time_range range = {0};
    const option_spec options[] = {
        {"type", "TYPE", "only this type; may have * and ?, and be repeated", .list = &types},
        TIME_RANGE_OPTIONS(&range),
        LISTING_OPTION(&self.format_name),
        {0},
    };
    const command_spec spec = {
        "caravan events",
        "NAME [OPTION]...",
        "Lists a vehicle's events in order of time, with all that the server had acknowledged\n"
        "before the call. CSV has the columns time,type,details,id.",
        options,
        CLIENT_OPTIONS(&self.server),
        .min_operands = 1,
        .max_operands = 1,
    };
    const char *vehicle = fleet_command_start(&self, &spec, argc, argv).items[0];
    url_path(&self.path, "/vehicles/%s/events", vehicle);
    url_query_all(&self.path, "type", &types);
    free(types.items);
    error err;
    bool is_valid = time_range_query(&range, &self.path, &err);
    int status = fleet_command_end(&self, is_valid && show_events(&self, range.spelling));
    return is_valid ? status : options_refuse(&spec, "%s", err.text);
}
