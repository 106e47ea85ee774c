#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/time_range.h"

#include <string.h>

static const listing_column COLUMNS[] = {
    {"name"}, {"value"}, {"unit"}, {"for"}, {"from", NULL, CELL_TIME}, {"about"}, {0}};

static json_t *row_of(const json_t *setting, const json_t *set, bool explains)
{
    const char *vehicle = text_at(set, "vehicle"), *group = text_at(set, "group");
    return json_pack("{ss sO ss so sO? ss}", "name", text_at(setting, "name"), "value",
                     set ? json_object_get(set, "value") : json_object_get(setting, "default"),
                     "unit", text_at(setting, "unit"), "for",
                     *vehicle ? json_sprintf("vehicle %s", vehicle)
                     : *group ? json_sprintf("group %s", group)
                              : json_string(set ? "all" : "default"),
                     "from", json_object_get(set, "from"), "about",
                     explains ? text_at(setting, "about") : "");
}

static bool list(fleet_command *self, const char *vehicle)
{
    url_path(&self->path, "/settings");
    url_query(&self->path, "vehicle", vehicle);
    if (!fleet_call(self, "GET", NULL))
        return false;
    const json_t *settings = json_object_get(self->answer, "settings");
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(settings); i++) {
        const json_t *setting = json_array_get(settings, i),
                     *values = json_object_get(setting, "values");
        if (!vehicle || json_array_size(values) == 0)
            json_array_append_new(rows, row_of(setting, NULL, true));
        for (size_t j = 0; j < json_array_size(values); j++)
            json_array_append_new(rows,
                                  row_of(setting, json_array_get(values, j), vehicle != NULL));
    }
    listing_print(self->format, COLUMNS, rows);
    json_decref(rows);
    return true;
}

static bool add_value(json_t *values, const char *word, bool clears, error *err)
{
    const char *equals = strchr(word, '=');
    double number = 0;
    bool is_on = false;
    if (clears == (equals != NULL))
        return error_set(err, "expected %s, got \"%s\"", clears ? "a name" : "NAME=VALUE", word);
    if (!clears && !parse_switch(equals + 1, &is_on, err) &&
        !parse_number(equals + 1, &number, err))
        return error_prefix(err, "%s", word);
    return json_object_setn_new(values, word, strcspn(word, "="),
                                clears ? json_null() : json_real(is_on ? 1 : number)) == 0 ||
           error_set(err, "an argument is not UTF-8 text");
}

static int change(fleet_command *self, const command_spec *spec, operand_list words,
                  const target_flags *target, const char *from)
{
    if (target_count(target) != 1)
        return options_refuse(spec, "say for which: --vehicle NAME, --group GROUP or --all");
    json_t *body = target_to_json(target), *values = json_object();
    error err = {"an argument is not UTF-8 text"};
    bool ok =
        json_object_set_new(body, "values", values) == 0 && time_to_json(body, "from", from, &err);
    for (int i = 1; ok && i < words.count; i++)
        ok = add_value(values, words.items[i], strcmp(words.items[0], "clear") == 0, &err);
    if (!ok) {
        json_decref(body);
        return options_refuse(spec, "%s", err.text);
    }
    url_path(&self->path, "/settings");
    return fleet_command_end(self, fleet_call(self, "POST", body));
}

int command_setting(int argc, char **argv)
{
    fleet_command self = {0};
    target_flags target = {0};
    const char *from = NULL;
    const command_spec spec = {
        "caravan setting",
        "[list] [--vehicle NAME]\nset NAME=VALUE... --vehicle NAME|--group GROUP|--all [--from "
        "TIME]\n"
        "clear NAME... --vehicle NAME|--group GROUP|--all",
        "Shows and changes what applications go by: tank sizes, prices, thresholds. A vehicle's "
        "value goes\n"
        "before its groups', and theirs before the fleet's. A first value holds for the past too, "
        "and a\n"
        "later one from now on, unless --from says otherwise.",
        (const option_spec[]){{"vehicle", "NAME", "for one vehicle", .text = &target.vehicle},
                              TARGET_OPTIONS(&target),
                              {"from", "TIME", "from when it holds", .text = &from},
                              LISTING_TIME_OPTION(&self.times_name),
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = -1,
    };
    operand_list words = fleet_command_start(&self, &spec, argc, argv);
    const char *action = words.count ? words.items[0] : "list";
    if (strcmp(action, "list") == 0 && words.count <= 1 && !target.group)
        return fleet_command_end(&self, list(&self, target.vehicle));
    if ((strcmp(action, "set") == 0 || strcmp(action, "clear") == 0) && words.count > 1)
        return change(&self, &spec, words, &target, from);
    return options_refuse(&spec, "expected \"list\", \"set NAME=VALUE...\" or \"clear NAME...\"");
}
