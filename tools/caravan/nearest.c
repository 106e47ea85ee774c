#include "tools/caravan/commands.h"
#include "tools/caravan/fence/shapes.h"
#include "tools/caravan/whereabouts.h"

static const listing_column COLUMNS[] = {
    {"name"}, {"distance_km"}, {"status"}, {"free"},
    {"lat"},  {"lon"},         {"driver"}, {"position_time", .kind = CELL_TIME},
    {0},
};

static bool add_range(buffer *path, const char *within, error *err)
{
    double length_m = 0;
    if (within && !parse_length(within, &length_m, err))
        return error_prefix(err, "--within");
    if (within)
        url_query_number(path, "within_km", length_m / 1000);
    return true;
}

int command_nearest(int argc, char **argv)
{
    fleet_command self = {0};
    whereabouts_flags flags = {0};
    const char *point = NULL, *limit = NULL, *within = NULL;
    bool takes_any = false;
    const command_spec spec = {
        "caravan nearest",
        "--point LAT,LON [OPTION]...",
        "Lists the free vehicles nearest to a point, as the crow flies.",
        (const option_spec[]){
            {"point", "LAT,LON", "in degrees, north and east positive", .text = &point},
            {"limit", "N", "how many; 5 by default", .text = &limit},
            {"within", "LENGTH", "none further away, such as 3km", .text = &within},
            {"any", NULL, "also those that are not free", .flag = &takes_any},
            WHEREABOUTS_OPTIONS(&flags),
            LISTING_TIME_OPTION(&self.times_name),
            LISTING_OPTION(&self.format_name),
            {0}},
        CLIENT_OPTIONS(&self.server),
    };
    fleet_command_start(&self, &spec, argc, argv);
    url_path(&self.path, "/nearest");
    url_query(&self.path, "limit", limit);
    url_query(&self.path, "any", takes_any ? "on" : NULL);
    error err;
    bool is_valid = (point || error_set(&err, "--point is needed")) &&
                    (url_query_place(&self.path, point, &err) || error_prefix(&err, "--point")) &&
                    add_range(&self.path, within, &err) &&
                    whereabouts_query(&flags, &self.path, &err);
    bool ok = is_valid && fleet_call(&self, "GET", NULL);
    if (ok) {
        whereabouts_note_rounding(&flags, self.answer);
        listing_print(self.format, COLUMNS, json_object_get(self.answer, "vehicles"));
    }
    free(flags.statuses.items);
    int status = fleet_command_end(&self, ok);
    return is_valid ? status : options_refuse(&spec, "%s", err.text);
}
