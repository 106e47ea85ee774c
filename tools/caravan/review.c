#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/event_list.h"

static const listing_column COLUMNS[] = {{"time", NULL, CELL_TIME},
                                         {"vehicle"},
                                         {"id"},
                                         {"type"},
                                         {"driver"},
                                         {"verdict"},
                                         {"relevance"},
                                         {"details"},
                                         {0}};

static int judge(fleet_command *self, const command_spec *spec, operand_list operands)
{
    static const char *const VERDICTS[] = {"confirmed", "dismissed", "none"};
    int choice = 0;
    error err = {"expected confirm, dismiss or clear after the event's id"};
    if (operands.count < 3 ||
        !parse_choice(operands.items[2], (const char *[]){"confirm", "dismiss", "clear", NULL},
                      &choice, &err))
        return options_refuse(spec, "%s", err.text);
    url_path(&self->path, "/vehicles/%s/events/%s/verdict", operands.items[0], operands.items[1]);
    return fleet_command_end(
        self, fleet_call(self, "POST", json_pack("{ss}", "verdict", VERDICTS[choice])));
}

int command_review(int argc, char **argv)
{
    fleet_command self = {0};
    word_list types = {0};
    event_filter filter = {0};
    const command_spec spec = {
        "caravan review",
        "[NAME] [OPTION]...\nNAME ID confirm|dismiss|clear",
        "Lists the events of a vehicle or of the fleet, newest first, with the learned chance "
        "that\n"
        "each matters; or gives a verdict on one, which the server learns from.",
        (const option_spec[]){
            {"type", "TYPE", "only this type; may have * and ?, and be repeated", .list = &types},
            {"verdict", "VERDICT", "only none, confirmed or dismissed", .text = &filter.verdict},
            EVENT_FILTER_OPTIONS(&filter),
            LISTING_TIME_OPTION(&self.times_name),
            LISTING_OPTION(&self.format_name),
            {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 3,
    };
    operand_list operands = fleet_command_start(&self, &spec, argc, argv);
    array_push(&types, NULL);
    filter.types = types.items;
    filter.vehicle = operands.count ? operands.items[0] : NULL;
    int status = operands.count > 1
                     ? judge(&self, &spec, operands)
                     : fleet_command_end(&self, event_list_print(&self, &spec, &filter, COLUMNS));
    free(types.items);
    return status;
}
