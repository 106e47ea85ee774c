#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

/* By their names, as a list of fields needs. */
static void name_groups(json_t *styles)
{
    const json_t *groups = json_object_get(styles, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        json_t *group = json_array_get(groups, i);
        json_object_set(styles, text_at(group, "name"), group);
        json_object_del(group, "name");
    }
    json_object_del(styles, "groups");
}

int command_learning(int argc, char **argv)
{
    fleet_command self = {0};
    const command_spec spec = {
        "caravan learning",
        "[OPTION]...",
        "Shows the driving styles that the server has learned, with their silhouette, and how "
        "well\n"
        "it predicts operators' verdicts on events.",
        (const option_spec[]){LISTING_OPTION(&self.format_name), {0}},
        CLIENT_OPTIONS(&self.server),
    };
    fleet_command_start(&self, &spec, argc, argv);
    url_path(&self.path, "/learning");
    if (!fleet_call(&self, "GET", NULL))
        return fleet_command_end(&self, false);
    if (self.format != LISTING_JSON)
        name_groups(json_object_get(self.answer, "styles"));
    listing_print_fields(self.format, self.answer);
    return fleet_command_end(&self, true);
}
