#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

#include <string.h>

static const listing_column COLUMNS[] = {
    {"name"},
    {"plate"},
    {"vin"},
    {"model"},
    {"groups"},
    {"key", "key.state"},
    {"last_heard", "link.last_heard", CELL_TIME},
    {"id"},
    {0},
};

static bool list(fleet_command *self, const char *group)
{
    if (!fleet_fetch_vehicles(self, group, false))
        return false;
    listing_print(self->format, COLUMNS, self->answer);
    return true;
}

static bool edit(fleet_command *self, const char *name, const detail_flags *details)
{
    json_t *body = details_to_json(details);
    if (!body)
        return refuse_non_utf8();
    url_path(&self->path, "/vehicles/%s", name);
    if (!fleet_call(self, "PATCH", body))
        return false;
    json_t *rows = json_pack("[O]", self->answer);
    listing_print(self->format, COLUMNS, rows);
    json_decref(rows);
    return true;
}

static int run(fleet_command *self, const command_spec *spec, operand_list words,
               detail_flags *details)
{
    const char *action = words.count ? words.items[0] : "list";
    bool has_text = details->name || details->plate || details->vin || details->model;
    size_t group_count = details->groups.count;
    if (strcmp(action, "list") == 0 && words.count <= 1 && !has_text && group_count <= 1)
        return fleet_command_end(self, list(self, group_count ? details->groups.items[0] : NULL));
    if (strcmp(action, "set") == 0 && words.count == 2 && (has_text || group_count))
        return fleet_command_end(self, edit(self, words.items[1], details));
    if (strcmp(action, "rename") == 0 && words.count == 3) {
        details->name = words.items[2];
        return fleet_command_end(self, edit(self, words.items[1], details));
    }
    return options_refuse(spec,
                          "expected \"list\", \"set NAME\" with a detail to change, or "
                          "\"rename NAME NEW_NAME\"; \"caravan status NAME\" shows one vehicle");
}

int command_vehicles(int argc, char **argv)
{
    fleet_command self = {0};
    detail_flags details = {0};
    const command_spec spec = {
        "caravan vehicles",
        "[list] [--group GROUP]\nset NAME [OPTION]...\nrename NAME NEW_NAME",
        "Lists the register, or changes a vehicle in it. Its id, key and history stay as they "
        "are,\n"
        "and nothing changes on the vehicle. An empty value clears a detail.",
        (const option_spec[]){{"name", "NAME", "a new name", .text = &details.name},
                              DETAIL_OPTIONS(&details),
                              {"group", "GROUP",
                               "list this group; with set, all groups to be in, as A,B",
                               .list = &details.groups},
                              LISTING_TIME_OPTION(&self.times_name),
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 3,
    };
    int status = run(&self, &spec, fleet_command_start(&self, &spec, argc, argv), &details);
    free(details.groups.items);
    return status;
}
