#include "tools/caravan/commands.h"
#include "tools/caravan/fence/shapes.h"
#include "tools/caravan/fleet_command.h"

static const listing_column COLUMNS[] = {{"zone"}, {"multiplier"}, {"target"}, {"reasons"}, {0}};

int command_price(int argc, char **argv)
{
    fleet_command self = {0};
    const char *point = NULL;
    const command_spec spec = {
        "caravan price",
        "[--point LAT,LON]",
        "Shows each zone's price multiplier, where it is heading, and why.",
        (const option_spec[]){{"point", "LAT,LON", "just that of this point", .text = &point},
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
    };
    fleet_command_start(&self, &spec, argc, argv);
    error err;
    url_path(&self.path, point ? "/demand/price" : "/demand");
    if (point && !url_query_place(&self.path, point, &err)) {
        fleet_command_end(&self, false);
        return options_refuse(&spec, "--point: %s", err.text);
    }
    url_query(&self.path, "wait", "true");
    if (!fleet_call(&self, "GET", NULL))
        return fleet_command_end(&self, false);
    json_t *rows =
        point ? json_pack("[O]", self.answer) : json_incref(json_object_get(self.answer, "zones"));
    listing_print(self.format, COLUMNS, rows);
    json_decref(rows);
    return fleet_command_end(&self, true);
}
