#include "common/agent_config/id_filter.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

static bool order(fleet_command *self, const char *name, int64_t duration_us, const char *ids)
{
    json_int_t duration_s = (duration_us + SECOND_US - 1) / SECOND_US;
    url_path(&self->path, "/vehicles/%s/capture", name);
    if (!fleet_call(self, "POST", json_pack("{sI ss}", "duration_s", duration_s, "ids", ids)))
        return false;
    if (duration_s)
        log_info("%s captures for %lld s from when it hears of this; \"caravan status\" with its "
                 "name shows when",
                 name, duration_s);
    else
        log_info("%s stops capturing when it hears of this", name);
    return true;
}

int command_capture(int argc, char **argv)
{
    fleet_command self = {0};
    const char *duration = NULL, *ids = "";
    bool stop = false;
    const command_spec spec = {
        "caravan capture",
        "NAME --duration TIME [--ids FILTER]\nNAME --stop",
        "Has a vehicle record raw CAN frames for a while, and send them after all its other data.\n"
        "\"caravan export NAME --format candump\" then gives them. An order replaces the last one.",
        (const option_spec[]){
            {"duration", "DURATION", "such as 30s or 10min; at most 7d", .text = &duration},
            {"ids", "FILTER", "only these, in hex: 7E8,100-1FF,18FEF100:00FFFF00", .text = &ids},
            {"stop", NULL, "end a capture early", .flag = &stop},
            {0}},
        CLIENT_OPTIONS(&self.server),
        .min_operands = 1,
        .max_operands = 1,
    };
    operand_list names = fleet_command_start(&self, &spec, argc, argv);
    int64_t duration_us = 0;
    id_filter filter;
    error err;
    if (stop == (duration != NULL))
        return options_refuse(&spec, "expected either --duration TIME or --stop");
    if (duration && !parse_duration(duration, &duration_us, &err))
        return options_refuse(&spec, "--duration: %s", err.text);
    if (!id_filter_parse(ids, &filter, &err))
        return options_refuse(&spec, "--ids: %s", err.text);
    return fleet_command_end(&self, order(&self, names.items[0], duration_us, ids));
}
