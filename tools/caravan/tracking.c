#include "tools/caravan/commands.h"
#include "tools/caravan/whereabouts.h"

static const listing_column COLUMNS[] = {
    {"name"},  {"status"},      {"time", .kind = CELL_TIME},
    {"lat"},   {"lon"},         {"heading"},
    {"speed"}, {"driver"},      {"duty"},
    {"free"},  {"order_stage"}, {"trouble_codes"},
    {0},
};

static bool fetch_one(fleet_command *self, json_t *rows)
{
    return fleet_call(self, "GET", NULL) && json_array_append(rows, self->answer) == 0;
}

static bool fetch_pages(fleet_command *self, const whereabouts_flags *flags, json_t *rows)
{
    url_query(&self->path, "limit", "10000");
    size_t first_page_size = self->path.size;
    for (const char *next = NULL; !next || *next; next = text_at(self->answer, "next")) {
        buffer_truncate(&self->path, first_page_size);
        url_query(&self->path, "after", next);
        if (!fleet_call(self, "GET", NULL))
            return false;
        json_array_extend(rows, json_object_get(self->answer, "vehicles"));
    }
    whereabouts_note_rounding(flags, self->answer);
    return true;
}

static bool prepare(fleet_command *self, const whereabouts_flags *flags, const char *name,
                    error *err)
{
    if (name && (flags->group || flags->search || flags->statuses.count))
        return error_set(err, "--group, --status and --search choose among all vehicles, so they "
                              "go without a NAME");
    if (name)
        url_path(&self->path, "/vehicles/%s/tracking", name);
    else
        url_path(&self->path, "/tracking");
    return whereabouts_query(flags, &self->path, err);
}

int command_tracking(int argc, char **argv)
{
    fleet_command self = {0};
    whereabouts_flags flags = {0};
    const command_spec spec = {
        "caravan tracking",
        "[NAME] [OPTION]...",
        "Shows where each vehicle is, who drives it, its trouble codes, and whether it is moving,\n"
        "idle, parked or silent.",
        (const option_spec[]){WHEREABOUTS_OPTIONS(&flags),
                              LISTING_TIME_OPTION(&self.times_name),
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list names = fleet_command_start(&self, &spec, argc, argv);
    const char *name = names.count ? names.items[0] : NULL;
    error err;
    json_t *rows = json_array();
    bool is_valid = prepare(&self, &flags, name, &err);
    bool ok = is_valid && (name ? fetch_one(&self, rows) : fetch_pages(&self, &flags, rows));
    if (ok)
        listing_print(self.format, COLUMNS, rows);
    json_decref(rows);
    free(flags.statuses.items);
    int status = fleet_command_end(&self, ok);
    return is_valid ? status : options_refuse(&spec, "%s", err.text);
}
