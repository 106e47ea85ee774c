#include "common/base/log.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

int command_erase(int argc, char **argv)
{
    fleet_command self = {0};
    bool is_confirmed = false;
    const option_spec options[] = {
        {"yes", NULL, "confirm it; nothing is erased without this", .flag = &is_confirmed},
        {0},
    };
    const command_spec spec = {
        "caravan erase",
        "NAME --yes",
        "Deletes a vehicle's samples, captures, events and state from the server, for good.\n"
        "The vehicle stays enrolled; \"caravan revoke\" first stops it from sending more.",
        options,
        CLIENT_OPTIONS(&self.server),
        .min_operands = 1,
        .max_operands = 1,
    };
    const char *vehicle = fleet_command_start(&self, &spec, argc, argv).items[0];
    if (!is_confirmed)
        return options_refuse(&spec, "this cannot be undone; add --yes to erase %s's data",
                              vehicle);
    url_path(&self.path, "/vehicles/%s/data", vehicle);
    bool is_erased = fleet_call(&self, "DELETE", NULL);
    if (is_erased)
        log_info("the data of %s is erased", text_at(self.answer, "name"));
    return fleet_command_end(&self, is_erased);
}
