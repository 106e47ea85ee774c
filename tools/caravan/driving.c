#include "tools/caravan/commands.h"
#include "tools/caravan/event_list.h"

int command_driving(int argc, char **argv)
{
    return event_list_command(
        "caravan driving",
        "Lists the harsh manoeuvres, possible crashes, speeding, over-revving and long idling\n"
        "of a vehicle or of the fleet, newest first.",
        DRIVING_TYPES, DRIVING_COLUMNS, argc, argv);
}
