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
    return event_list_command(
        "caravan fuel",
        "Lists the refuels, thefts and leaks of a vehicle or of the fleet, newest first.",
        (const char *const[]){"refuel", "fuel_drop", "fuel_leak", NULL}, COLUMNS, argc, argv);
}
