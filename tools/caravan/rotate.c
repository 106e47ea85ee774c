#include "common/base/log.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

static bool rotate(fleet_command *self, const target_flags *target)
{
    json_t *body = target_to_json(target);
    if (!body)
        return refuse_non_utf8();
    url_path(&self->path, "/rotations");
    if (!fleet_call(self, "POST", body))
        return false;
    long long count = integer_at(self->answer, "rotating");
    log_info("%lld %s a new key; \"caravan vehicles\" shows \"rotating\" until it is in use", count,
             count == 1 ? "vehicle gets" : "vehicles get");
    return true;
}

int command_rotate(int argc, char **argv)
{
    fleet_command self = {0};
    target_flags target = {0};
    const command_spec spec = {
        "caravan rotate",
        "NAME | --group GROUP | --all",
        "Sends vehicles new keys over their uplinks. An old key holds until its vehicle connects\n"
        "with the new one, so a power cut or an outage locks none out. Safe to repeat.\n"
        "Whoever has the old key can get the new one: for a stolen key, use \"caravan revoke\".",
        (const option_spec[]){TARGET_OPTIONS(&target), {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list names = fleet_command_start(&self, &spec, argc, argv);
    target.vehicle = names.count ? names.items[0] : NULL;
    if (target_count(&target) != 1)
        return options_refuse(&spec, "expected one of NAME, --group GROUP and --all");
    return fleet_command_end(&self, rotate(&self, &target));
}
