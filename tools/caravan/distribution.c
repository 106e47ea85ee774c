#include "tools/caravan/commands.h"
#include "tools/caravan/whereabouts.h"

static const listing_column COLUMNS[] = {{"cell"},   {"lat"},  {"lon"},    {"count"},  {"free"},
                                         {"moving"}, {"idle"}, {"parked"}, {"silent"}, {0}};

int command_distribution(int argc, char **argv)
{
    fleet_command self = {0};
    whereabouts_flags flags = {0};
    const char *zoom = NULL, *box = NULL;
    const command_spec spec = {
        "caravan distribution",
        "[OPTION]...",
        "Counts the vehicles in each cell of the map, now or at a past time. A cell is a map\n"
        "tile, named zoom/x/y; lat and lon are the middle of its vehicles.",
        (const option_spec[]){
            {"zoom", "N", "0 to 26; at 14, the default, a cell is up to 2.4 km wide",
             .text = &zoom},
            {"bbox", "W,S,E,N", "only within these edges, in degrees", .text = &box},
            WHEREABOUTS_OPTIONS(&flags),
            LISTING_OPTION(&self.format_name),
            {0}},
        CLIENT_OPTIONS(&self.server),
    };
    fleet_command_start(&self, &spec, argc, argv);
    url_path(&self.path, "/distribution");
    url_query(&self.path, "zoom", zoom);
    url_query(&self.path, "bbox", box);
    error err;
    bool is_valid = whereabouts_query(&flags, &self.path, &err);
    bool ok = is_valid && fleet_call(&self, "GET", NULL);
    if (ok) {
        whereabouts_note_rounding(&flags, self.answer);
        listing_print(self.format, COLUMNS, json_object_get(self.answer, "cells"));
    }
    free(flags.statuses.items);
    int status = fleet_command_end(&self, ok);
    return is_valid ? status : options_refuse(&spec, "%s", err.text);
}
