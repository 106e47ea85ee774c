#include "common/base/log.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/driver/roster.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/import/file_list.h"
#include "tools/caravan/spelling_flags.h"
#include "tools/caravan/time_range.h"

#include <string.h>

typedef struct {
    fleet_command command;
    const char *contact, *note, *vehicle;
    time_range range;
    spelling_flags spelling;
    table_options csv;
    bool is_confirmed;
} driver_job;

static bool report(const error *err)
{
    log_error("%s", err->text);
    return false;
}

static bool list(driver_job *self, char **words)
{
    (void)words;
    static const listing_column COLUMNS[] = {{"name"}, {"contact"}, {"note"}, {0}};
    fleet_command *command = &self->command;
    json_t *all = json_array();
    bool ok;
    do {
        url_path(&command->path, "/drivers");
        url_query(&command->path, "after", text_at(command->answer, "next"));
        ok = fleet_call(command, "GET", NULL);
        json_array_extend(all, json_object_get(command->answer, "drivers"));
    } while (*text_at(command->answer, "next"));
    if (ok)
        listing_print(command->format, COLUMNS, all);
    json_decref(all);
    return ok;
}

static bool add(driver_job *self, char **words)
{
    json_t *body =
        json_pack("{ss ss* ss*}", "name", words[0], "contact", self->contact, "note", self->note);
    url_path(&self->command.path, "/drivers");
    return body ? fleet_call(&self->command, "POST", body) : refuse_non_utf8();
}

/* A name that is spelled another way makes a second driver, which the user should notice. */
static void tell_new_drivers(const json_t *names)
{
    enum { MAX_TOLD = 20 };
    size_t count = json_array_size(names);
    for (size_t i = 0; i < MIN(count, MAX_TOLD); i++)
        log_info("\"%s\" is a new driver", json_string_value(json_array_get(names, i)));
    if (count > MAX_TOLD)
        log_info("%zu drivers in all are new", count);
}

/* The server names a refused assignment by its index, which means nothing to the user. */
static bool post_assignments(driver_job *self, const roster_csv *roster, const char *path)
{
    static const char ENTRY[] = "assignments[";
    error err;
    self->command.answer = client_call(&self->command.server, "POST", "/assignments",
                                       json_pack("{sO}", "assignments", roster->assignments), &err);
    if (self->command.answer) {
        tell_new_drivers(json_object_get(self->command.answer, "new_drivers"));
        return true;
    }
    const char *cause = strncmp(err.text, ENTRY, strlen(ENTRY)) ? NULL : strstr(err.text, "]: ");
    size_t index = cause ? strtoul(err.text + strlen(ENTRY), NULL, 10) : SIZE_MAX;
    if (index < roster->lines.count)
        log_error("%s:%zu: %s", path, roster->lines.items[index], cause + 3);
    else
        log_error("%s", cause ? cause + 3 : err.text);
    return false;
}

static bool assign_one(driver_job *self, const char *driver, const char *vehicle)
{
    json_t *item = json_pack("{ss? ss}", "driver", driver, "vehicle", vehicle);
    if (!item)
        return refuse_non_utf8();
    roster_csv roster = {json_pack("[o]", item)};
    error err;
    bool ok = ((time_to_json(item, "from", self->range.from, &err) &&
                time_to_json(item, "to", self->range.to, &err)) ||
               report(&err)) &&
              post_assignments(self, &roster, NULL);
    roster_csv_free(&roster);
    return ok;
}

static bool assign(driver_job *self, char **words)
{
    return assign_one(self, words[0], words[1]);
}

static bool unassign(driver_job *self, char **words)
{
    return assign_one(self, NULL, words[0]);
}

static bool import(driver_job *self, char **words)
{
    roster_csv roster = {0};
    error err;
    bool ok =
        ((file_is_regular(words[0], &err) && roster_csv_read(words[0], self->csv, &roster, &err)) ||
         report(&err)) &&
        post_assignments(self, &roster, words[0]);
    if (ok)
        log_info("%s: %zu assignments", words[0], roster.lines.count);
    roster_csv_free(&roster);
    return ok;
}

static bool assignments(driver_job *self, char **words)
{
    static const listing_column COLUMNS[] = {
        {"driver"}, {"vehicle"}, {"from", NULL, CELL_TIME}, {"to", NULL, CELL_TIME}, {0}};
    fleet_command *command = &self->command;
    url_path(&command->path, "/assignments");
    url_query(&command->path, "driver", words[0]);
    url_query(&command->path, "vehicle", self->vehicle);
    error err;
    if (!time_range_query(&self->range, &command->path, &err))
        return report(&err);
    if (!fleet_call(command, "GET", NULL))
        return false;
    listing_print(command->format, COLUMNS, json_object_get(command->answer, "assignments"));
    return true;
}

static bool export(driver_job *self, char **words)
{
    url_path(&self->command.path, "/drivers/%s/data", words[0]);
    error err;
    return client_stream(&self->command.server, buffer_text(&self->command.path), body_to_stdout,
                         NULL, &err) ||
           report(&err);
}

static bool erase(driver_job *self, char **words)
{
    url_path(&self->command.path, "/drivers/%s/data", words[0]);
    if (!fleet_call(&self->command, "DELETE", NULL))
        return false;
    log_info("%s is erased, with %lld periods of driving", words[0],
             integer_at(self->command.answer, "periods"));
    return true;
}

static const struct {
    const char *name;
    int least, most; /* operands */
    bool (*run)(driver_job *self, char **words);
} ACTIONS[] = {
    {"list", 0, 0, list},         {"add", 1, 1, add},       {"assign", 2, 2, assign},
    {"unassign", 1, 1, unassign}, {"import", 1, 1, import}, {"assignments", 0, 1, assignments},
    {"export", 1, 1, export},     {"erase", 1, 1, erase},
};

int command_driver(int argc, char **argv)
{
    driver_job self = {0};
    const command_spec spec = {
        "caravan driver",
        "[list]\nadd NAME [--contact TEXT] [--note TEXT]\nassign NAME VEHICLE [--from TIME] [--to "
        "TIME]\n"
        "unassign VEHICLE [--from TIME] [--to TIME]\nimport FILE\nassignments [NAME] [--vehicle "
        "NAME]\n"
        "export NAME\nerase NAME --yes",
        "Manages drivers, and who has which vehicle when. An assignment replaces what it overlaps, "
        "and\n"
        "may lie in the past: trips and reports follow. FILE is a CSV with driver, vehicle, from "
        "and to.\n"
        "Export writes all that is kept of a driver as JSON lines; erase deletes it for good.",
        (const option_spec[]){
            {"from", "TIME", "the start (now)", .text = &self.range.from},
            {"to", "TIME", "the end (none)", .text = &self.range.to},
            {"vehicle", "NAME", "list only its assignments", .text = &self.vehicle},
            {"contact", "TEXT", "a phone number or an address", .text = &self.contact},
            {"note", "TEXT", "anything else", .text = &self.note},
            SPELLING_OPTIONS(&self.spelling),
            {"encoding", "NAME", "of FILE, unless it is UTF-8", .text = &self.csv.encoding},
            {"yes", NULL, "confirm an erasure", .flag = &self.is_confirmed},
            LISTING_TIME_OPTION(&self.command.times_name),
            LISTING_OPTION(&self.command.format_name),
            {0}},
        CLIENT_OPTIONS(&self.command.server),
        .max_operands = 3,
    };
    operand_list words = fleet_command_start(&self.command, &spec, argc, argv);
    error err;
    if (!spelling_flags_apply(&self.spelling, &self.csv, &err))
        return options_refuse(&spec, "%s", err.text);
    const char *action = words.count ? words.items[0] : "list";
    int count = MAX(words.count - 1, 0);
    char *rest[2] = {count > 0 ? words.items[1] : NULL, count > 1 ? words.items[2] : NULL};
    if (strcmp(action, "erase") == 0 && !self.is_confirmed)
        return options_refuse(&spec, "this cannot be undone; add --yes to erase the driver's data");
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++)
        if (strcmp(action, ACTIONS[i].name) == 0 && count >= ACTIONS[i].least &&
            count <= ACTIONS[i].most)
            return fleet_command_end(&self.command, ACTIONS[i].run(&self, rest));
    return options_refuse(
        &spec, "expected list, add NAME, assign NAME VEHICLE, unassign VEHICLE, import FILE, "
               "assignments, export NAME or erase NAME");
}
