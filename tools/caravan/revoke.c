#include "common/base/log.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

int command_revoke(int argc, char **argv)
{
    fleet_command self = {0};
    const command_spec spec = {
        "caravan revoke",
        "NAME...",
        "Ends a vehicle's connection at once, and refuses its key from then on. Its history "
        "stays.\n"
        "\"caravan enroll NAME --replace\" gives it a new key.",
        .shared_options = CLIENT_OPTIONS(&self.server),
        .min_operands = 1,
        .max_operands = -1,
    };
    operand_list names = fleet_command_start(&self, &spec, argc, argv);
    bool ok = true;
    for (int i = 0; i < names.count; i++) {
        url_path(&self.path, "/vehicles/%s/key", names.items[i]);
        if (fleet_call(&self, "DELETE", NULL))
            log_info("%s is revoked", text_at(self.answer, "name"));
        else
            ok = false;
    }
    return fleet_command_end(&self, ok);
}
