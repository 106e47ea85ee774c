#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/time_range.h"

static const listing_column COLUMNS[] = {
    {"time", NULL, CELL_TIME}, {"person"}, {"token"}, {"method"}, {"path"}, {"details"}, {0}};

/* A cell holds text, not an object. */
static void flatten_details(const json_t *changes)
{
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i), *details = json_object_get(change, "details");
        char *text = json_object_size(details) ? json_dumps(details, JSON_COMPACT) : NULL;
        json_object_set_new(change, "details", json_string(text ? text : ""));
        free(text);
    }
}

int command_changes(int argc, char **argv)
{
    fleet_command self = {0};
    time_range range = {0};
    const char *person = NULL, *limit = NULL;
    const command_spec spec = {
        "caravan changes",
        "[OPTION]...",
        "Lists who changed what through the API, newest first.",
        (const option_spec[]){{"person", "NAME", "only this person's", .text = &person},
                              {"from", "TIME", "start here", .text = &range.from},
                              {"to", "TIME", "end before this", .text = &range.to},
                              {"limit", "N", "how many (100, and at most 10000)", .text = &limit},
                              LISTING_TIME_OPTION(&self.times_name),
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
    };
    fleet_command_start(&self, &spec, argc, argv);
    url_path(&self.path, "/changes");
    url_query(&self.path, "person", person);
    url_query(&self.path, "limit", limit);
    error err;
    if (!time_range_query(&range, &self.path, &err))
        return fleet_command_end(&self, true), options_refuse(&spec, "%s", err.text);
    if (!fleet_call(&self, "GET", NULL))
        return fleet_command_end(&self, false);
    const json_t *changes = json_object_get(self.answer, "changes");
    if (self.format != LISTING_JSON)
        flatten_details(changes);
    listing_print(self.format, COLUMNS, changes);
    return fleet_command_end(&self, true);
}
