#include "common/base/log.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/query/job.h"

#include <string.h>

static const char USAGE[] = "[list]\n"
                            "try EXPRESSION|NAME [--vehicle V]... [--from TIME] [--to TIME]\n"
                            "add NAME EXPRESSION [OPTION]...\n"
                            "change NAME [EXPRESSION] [OPTION]...\n"
                            "explain NAME [--vehicle V]...\n"
                            "show|pause|resume|remove NAME";

static const char ABOUT[] =
    "Manages continuous queries. Each time that a query's expression turns true for a vehicle, an\n"
    "event of the type query.NAME is stored; see \"caravan events\" and \"caravan tail\". A query\n"
    "runs on the vehicle where that has every input, else on the server; \"explain\" says which.\n"
    "\"try\" runs one on history, and stores nothing. Expressions look like these:\n"
    "  avg(speed, 10s) > 120 and not inside(\"test track\")\n"
    "  rate(speed, 1s) < -12\n"
    "  rpm > 0 and speed < 1 and distance(52.52, 13.405) > 500 for 5min\n"
    "Windows are avg, min, max, count, delta and rate; avg(x, 1min, tumbling) does not slide.";

static int call(query_job *self, const char *method, json_t *body, const char *outcome)
{
    if (!fleet_call(&self->command, method, body))
        return EXIT_FAILED;
    if (self->command.format == LISTING_JSON || !outcome)
        listing_print_fields(self->command.format, self->command.answer);
    if (outcome)
        log_info("the query %s is %s", self->operands.items[0], outcome);
    return EXIT_DONE;
}

static int call_named(query_job *self, const char *method, json_t *body, const char *outcome)
{
    url_path(&self->command.path, "/queries/%s", self->operands.items[0]);
    return call(self, method, body, outcome);
}

static int list(query_job *self)
{
    static const listing_column COLUMNS[] = {{"name"},   {"paused"},     {"vehicles"}, {"groups"},
                                             {"run_on"}, {"expression"}, {0}};
    url_path(&self->command.path, "/queries");
    if (!fleet_call(&self->command, "GET", NULL))
        return EXIT_FAILED;
    listing_print(self->command.format, COLUMNS, json_object_get(self->command.answer, "queries"));
    return EXIT_DONE;
}

static int add(query_job *self)
{
    json_t *body = query_settings(self, self->operands.items[1]);
    if (!body)
        return EXIT_USAGE;
    if (json_object_set_new(body, "name", json_string(self->operands.items[0])) != 0) {
        json_decref(body);
        return options_refuse(self->spec, "the name is not UTF-8");
    }
    url_path(&self->command.path, "/queries");
    return call(self, "POST", body, "added; \"caravan query explain\" tells where it runs");
}

static int change(query_job *self)
{
    json_t *body = query_settings(self, self->operands.count > 1 ? self->operands.items[1] : NULL);
    if (json_object_size(body) > 0)
        return call_named(self, "PATCH", body, "changed");
    if (body)
        options_refuse(self->spec, "expected a new expression, or an option to change");
    json_decref(body);
    return EXIT_USAGE;
}

static int show(query_job *self)
{
    return call_named(self, "GET", NULL, NULL);
}

static int pause_query(query_job *self)
{
    return call_named(self, "PATCH", json_pack("{sb}", "paused", true), "paused");
}

static int resume(query_job *self)
{
    return call_named(self, "PATCH", json_pack("{sb}", "paused", false), "running");
}

static int remove_query(query_job *self)
{
    return call_named(self, "DELETE", NULL, "removed; its events stay");
}

static bool fetch_places(query_job *self, const char *key, const char *vehicle, json_t *rows)
{
    fleet_command *command = &self->command;
    url_path(&command->path, "/queries/%s/places", self->operands.items[0]);
    url_query(&command->path, key, vehicle);
    return fleet_call(command, "GET", NULL) &&
           json_array_extend(rows, json_object_get(command->answer, "places")) == 0;
}

static int explain(query_job *self)
{
    json_t *rows = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < self->vehicles.count; i++)
        ok = fetch_places(self, "vehicle", self->vehicles.items[i], rows);
    for (bool more = !self->vehicles.count; more;) {
        const json_t *last = json_array_get(rows, json_array_size(rows) - 1);
        ok = fetch_places(self, "after", text_at(last, "vehicle"), rows);
        more = ok && json_is_true(json_object_get(self->command.answer, "more"));
    }
    if (ok)
        listing_print(self->command.format,
                      (const listing_column[]){{"vehicle"}, {"runs_on"}, {"why"}, {0}}, rows);
    json_decref(rows);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

enum { VEHICLES = 1, GROUPS = 2, TIMING = 4, PLACING = 8, RANGE = 16 };

static unsigned options_given(const query_job *self)
{
    bool placing = self->run_on || self->paused || self->captured.count || self->captures_frames ||
                   self->ids || self->before || self->after || self->no_capture;
    return (self->vehicles.count ? VEHICLES : 0) | (self->groups.count || self->all ? GROUPS : 0) |
           (self->max_age || self->cooldown ? TIMING : 0) | (placing ? PLACING : 0) |
           (self->range.from || self->range.to || self->range.spelling ? RANGE : 0);
}

static const struct {
    const char *name;
    int (*run)(query_job *self);
    int least, most; /* operands */
    unsigned options;
    const char *form;
} ACTIONS[] = {
    {"list", list, 0, 0, 0, "nothing more"},
    {"try", query_try, 1, 1, VEHICLES | GROUPS | TIMING | RANGE,
     "an EXPRESSION in quotes or a NAME; it captures nothing, and runs on the server"},
    {"add", add, 2, 2, ~(unsigned)RANGE, "a NAME and an EXPRESSION in quotes, and no time range"},
    {"change", change, 1, 2, ~(unsigned)RANGE, "a NAME, perhaps an EXPRESSION, and no time range"},
    {"explain", explain, 1, 1, VEHICLES, "a NAME, and perhaps --vehicle"},
    {"show", show, 1, 1, 0, "just a NAME"},
    {"pause", pause_query, 1, 1, 0, "just a NAME"},
    {"resume", resume, 1, 1, 0, "just a NAME"},
    {"remove", remove_query, 1, 1, 0, "just a NAME"},
};

static int run_action(query_job *self, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        if (strcmp(ACTIONS[i].name, name) != 0)
            continue;
        if (self->operands.count < ACTIONS[i].least || self->operands.count > ACTIONS[i].most ||
            (options_given(self) & ~ACTIONS[i].options))
            return options_refuse(self->spec, "\"%s\" takes %s", name, ACTIONS[i].form);
        return ACTIONS[i].run(self);
    }
    return options_refuse(
        self->spec,
        "expected list, try, add, change, explain, show, pause, resume or remove, got \"%s\"",
        name);
}

int command_query(int argc, char **argv)
{
    query_job self = {0};
    const option_spec options[] = {
        {"vehicle", "NAME", "for this vehicle; may be repeated", .list = &self.vehicles},
        {"group", "GROUP", "for the vehicles of a group; may be repeated", .list = &self.groups},
        {"all", NULL, "for the whole fleet, as it is without those two", .flag = &self.all},
        {"on", "auto|server", "server: never on the vehicle", .text = &self.run_on},
        {"paused", NULL, "add it without starting it", .flag = &self.paused},
        {"max-age", "DURATION", "how long a sample's value lasts (2min)", .text = &self.max_age},
        {"cooldown", "DURATION", "a match this soon after another is part of it (1s)",
         .text = &self.cooldown},
        {"capture", "SIGNAL", "send it at full rate around each match; may have * and be repeated",
         .list = &self.captured},
        {"capture-frames", NULL, "send raw frames around each match",
         .flag = &self.captures_frames},
        {"ids", "FILTER", "only these frames, in hex: 7E8,100-1FF", .text = &self.ids},
        {"before", "DURATION", "how much to capture before a match (5s)", .text = &self.before},
        {"after", "DURATION", "and after it (5s)", .text = &self.after},
        {"no-capture", NULL, "capture no longer", .flag = &self.no_capture},
        TIME_RANGE_OPTIONS(&self.range),
        LISTING_OPTION(&self.command.format_name),
        {0},
    };
    const command_spec spec = {
        "caravan query",   USAGE, ABOUT, options, CLIENT_OPTIONS(&self.command.server),
        .max_operands = -1};
    self.spec = &spec;
    operand_list words = fleet_command_start(&self.command, &spec, argc, argv);
    self.operands = words.count ? (operand_list){words.items + 1, words.count - 1} : words;
    int status = run_action(&self, words.count ? words.items[0] : "list");
    fleet_command_end(&self.command, true);
    free(self.vehicles.items);
    free(self.groups.items);
    free(self.captured.items);
    return status;
}
