#include "tools/caravan/commands.h"
#include "tools/caravan/event_list.h"

int command_driving(int argc, char **argv)
{
    fleet_command self = {0};
    event_filter filter = {.types = DRIVING_TYPES};
    const command_spec spec = {
        "caravan driving",
        "[NAME] [OPTION]...",
        "Lists the harsh manoeuvres, possible crashes, speeding, over-revving and long idling of "
        "a\n"
        "vehicle or of the fleet, newest first.",
        (const option_spec[]){EVENT_FILTER_OPTIONS(&filter),
                              LISTING_TIME_OPTION(&self.times_name),
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list operands = fleet_command_start(&self, &spec, argc, argv);
    filter.vehicle = operands.count ? operands.items[0] : NULL;
    return fleet_command_end(&self, event_list_print(&self, &spec, &filter, DRIVING_COLUMNS));
}
