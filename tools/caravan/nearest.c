#include "tools/caravan/commands.h"
#include "tools/caravan/whereabouts.h"

static const listing_column COLUMNS[] = {
    {"name"}, {"distance_km"}, {"status"}, {"free"},
    {"lat"},  {"lon"},         {"driver"}, {"position_time", .kind = CELL_TIME},
    {0},
};

int command_nearest(int argc, char **argv)
{
    fleet_command self = {0};
    whereabouts_flags flags = {0};
    const char *latitude = NULL, *longitude = NULL, *limit = NULL, *within_km = NULL;
    bool takes_any = false;
    const command_spec spec = {
        "caravan nearest",
        "--lat DEGREES --lon DEGREES [OPTION]...",
        "Lists the free vehicles nearest to a point, as the crow flies.",
        (const option_spec[]){{"lat", "DEGREES", "north is positive", .text = &latitude},
                              {"lon", "DEGREES", "east is positive", .text = &longitude},
                              {"limit", "N", "how many; 5 by default", .text = &limit},
                              {"within-km", "KM", "none further away", .text = &within_km},
                              {"any", NULL, "also those that are not free", .flag = &takes_any},
                              WHEREABOUTS_OPTIONS(&flags),
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
    };
    fleet_command_start(&self, &spec, argc, argv);
    url_path(&self.path, "/nearest");
    url_query(&self.path, "lat", latitude);
    url_query(&self.path, "lon", longitude);
    url_query(&self.path, "limit", limit);
    url_query(&self.path, "within_km", within_km);
    url_query(&self.path, "any", takes_any ? "on" : NULL);
    error err;
    bool is_valid = ((latitude && longitude) || error_set(&err, "--lat and --lon are needed")) &&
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
