#include "tools/caravan/commands.h"
#include "tools/caravan/event_list.h"

static const listing_column COLUMNS[] = {{"time", NULL, CELL_TIME},
                                         {"vehicle"},
                                         {"type"},
                                         {"amount_pct", "fields.amount_pct"},
                                         {"amount_l", "fields.amount_l"},
                                         {"burn", "fields.burn"},
                                         {"driver"},
                                         {"duty", "fields.duty"},
                                         {"lat"},
                                         {"lon"},
                                         {0}};

int command_fuel(int argc, char **argv)
{
    fleet_command self = {0};
    event_filter filter = {.types =
                               (const char *const[]){"refuel", "fuel_drop", "fuel_leak", NULL}};
    const command_spec spec = {
        "caravan fuel",
        "[NAME] [OPTION]...",
        "Lists the refuels, thefts and leaks of a vehicle or of the fleet, newest first.",
        (const option_spec[]){EVENT_FILTER_OPTIONS(&filter),
                              LISTING_TIME_OPTION(&self.times_name),
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list operands = fleet_command_start(&self, &spec, argc, argv);
    filter.vehicle = operands.count ? operands.items[0] : NULL;
    return fleet_command_end(&self, event_list_print(&self, &spec, &filter, COLUMNS));
}
