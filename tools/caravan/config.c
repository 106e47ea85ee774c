#include "common/base/log.h"
#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/config_upload.h"
#include "tools/caravan/fleet_command.h"

#include <string.h>

typedef struct {
    fleet_command command;
    const command_spec *spec;
    const char *operand; /* after the action; may be NULL */
    target_flags target;
    const char *first, *note;
    word_list try_names;
    bool dry_run, force;
} config_job;

static const char USAGE[] =
    "push FILE TARGET [--first N | --try NAME...] [--note TEXT] [--dry-run]\n"
    "promote [VERSION] [--force]\n"
    "revert [VERSION]\n"
    "clear TARGET\n"
    "status [NAME | --group GROUP]\n"
    "list\n"
    "show VERSION";

static const char ABOUT[] =
    "Changes what vehicles run: signals, rates, DBC files, bit rate, server address. FILE is an "
    "agent\n"
    "config, read over each vehicle's local one. TARGET is --vehicle NAME, --group GROUP or "
    "--all.\n"
    "A vehicle runs one version: that of the most specific target, and of those the newest.\n\n"
    "  push      checks FILE and the DBC files that it names, and sends them as a new version\n"
    "  promote   ends a trial (the newest), and gives the version to its whole target\n"
    "  revert    withdraws a version (the newest); its vehicles go back to what held before\n"
    "  clear     withdraws every version of a target\n"
    "  status    shows what each vehicle says that it runs, or why it does not";

static const listing_column VERSION_COLUMNS[] = {
    {"version"}, {"target"},  {"stage"},  {"wanted"},
    {"running"}, {"pending"}, {"failed"}, {"created", NULL, CELL_TIME},
    {"author"},  {"note"},    {0},
};

static const listing_column VEHICLE_COLUMNS[] = {
    {"name"},
    {"state", "config.state"},
    {"wanted", "config.wanted"},
    {"running", "config.running"},
    {"last_heard", "link.last_heard", CELL_TIME},
    {"reason", "config.reason"},
    {0},
};

static int exit_code(bool ok)
{
    return ok ? EXIT_DONE : EXIT_FAILED;
}

static void report_push(const config_job *self)
{
    const json_t *answer = self->command.answer, *trial = json_object_get(answer, "trial");
    const json_t *warnings = json_object_get(answer, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            log_warning("%s", json_string_value(json_array_get(warnings, i)));
    listing_print_fields(self->command.format, answer);
    fflush(stdout);
    if (self->dry_run)
        log_info("the config is valid; nothing was sent");
    else if (json_array_size(trial))
        log_info("watch the trial with \"caravan config status\", then \"caravan config promote\"");
}

/* NULL unless all is UTF-8. */
static json_t *push_options_json(const config_job *self, int64_t first)
{
    json_t *body = target_to_json(&self->target);
    bool ok =
        json_object_update_new(body, json_pack("{sI ss sb}", "first", (json_int_t)first, "note",
                                               self->note, "dry_run", self->dry_run)) == 0;
    if (self->try_names.count)
        json_object_set_new(body, "try", json_array());
    for (size_t i = 0; ok && i < self->try_names.count; i++)
        ok = json_array_append_new(json_object_get(body, "try"),
                                   json_string(self->try_names.items[i])) == 0;
    if (ok)
        return body;
    json_decref(body);
    return NULL;
}

static int push(config_job *self)
{
    int64_t first = 0;
    error err;
    if (self->first && !parse_integer(self->first, 1, INT32_MAX, &first, &err))
        return options_refuse(self->spec, "--first: %s", err.text);
    json_t *body = push_options_json(self, first);
    if (!body)
        return exit_code(refuse_non_utf8());
    if (!config_upload_read(self->operand, body, &err)) {
        log_error("%s", err.text);
        json_decref(body);
        return EXIT_USAGE;
    }
    url_path(&self->command.path, "/configs");
    if (!fleet_call(&self->command, "POST", body))
        return self->command.server.status == 400 ? EXIT_USAGE : EXIT_FAILED;
    report_push(self);
    return EXIT_DONE;
}

/* In place, as words. */
static void spell_target(json_t *version)
{
    const json_t *target = json_object_get(version, "target");
    const char *vehicle = text_at(target, "vehicle"), *group = text_at(target, "group");
    json_object_set_new(version, "target",
                        *vehicle ? json_sprintf("vehicle %s", vehicle)
                        : *group ? json_sprintf("group %s", group)
                                 : json_string("all"));
}

static void print_versions(listing_format format, json_t *versions)
{
    for (size_t i = 0; format != LISTING_JSON && i < json_array_size(versions); i++)
        spell_target(json_array_get(versions, i));
    listing_print(format, VERSION_COLUMNS, versions);
}

static json_t *fetch_versions(fleet_command *command)
{
    url_path(&command->path, "/configs");
    return fleet_call(command, "GET", NULL) ? json_object_get(command->answer, "configs") : NULL;
}

static int list(config_job *self)
{
    json_t *versions = fetch_versions(&self->command);
    if (versions)
        print_versions(self->command.format, versions);
    return exit_code(versions);
}

/* Points the path at the version that is named, or else at the newest that the change can apply to.
 */
static bool choose_version(config_job *self, bool trials_only)
{
    fleet_command *command = &self->command;
    if (self->operand) {
        url_path(&command->path, "/configs/%s", self->operand);
        return true;
    }
    const json_t *versions = fetch_versions(command);
    for (size_t i = json_array_size(versions); i-- > 0;) {
        const json_t *version = json_array_get(versions, i);
        const char *stage = text_at(version, "stage");
        if (strcmp(stage, "trial") == 0 || (!trials_only && strcmp(stage, "active") == 0)) {
            buffer_printf(&command->path, "/%lld", integer_at(version, "version"));
            return true;
        }
    }
    if (versions)
        log_error("no version is %s", trials_only ? "on trial" : "in force");
    return false;
}

static int set_stage(config_job *self, const char *stage)
{
    if (!choose_version(self, strcmp(stage, "active") == 0) ||
        !fleet_call(&self->command, "PATCH",
                    json_pack("{ss sb}", "stage", stage, "force", self->force)))
        return EXIT_FAILED;
    json_t *versions = json_pack("[O]", self->command.answer);
    print_versions(self->command.format, versions);
    json_decref(versions);
    return EXIT_DONE;
}

static int promote(config_job *self)
{
    return set_stage(self, "active");
}

static int revert(config_job *self)
{
    return set_stage(self, "reverted");
}

static int clear(config_job *self)
{
    buffer *path = &self->command.path;
    url_path(path, "/configs");
    url_query(path, "vehicle", self->target.vehicle);
    url_query(path, "group", self->target.group);
    url_query(path, "all", self->target.all ? "on" : NULL);
    return exit_code(fleet_call(&self->command, "DELETE", NULL));
}

static int show(config_job *self)
{
    url_path(&self->command.path, "/configs/%s", self->operand);
    if (!fleet_call(&self->command, "GET", NULL))
        return EXIT_FAILED;
    if (self->command.format == LISTING_JSON)
        listing_print_fields(LISTING_JSON, self->command.answer);
    else
        fputs(text_at(self->command.answer, "ini"), stdout);
    return EXIT_DONE;
}

static int status(config_job *self)
{
    fleet_command *command = &self->command;
    const char *name = self->operand ? self->operand : self->target.vehicle;
    if (name)
        url_path(&command->path, "/vehicles/%s", name);
    if (name ? !fleet_call(command, "GET", NULL)
             : !fleet_fetch_vehicles(command, self->target.group, true))
        return EXIT_FAILED;
    json_t *rows = json_pack(name ? "[O]" : "O", command->answer);
    listing_print(command->format, VEHICLE_COLUMNS, rows);
    json_decref(rows);
    return EXIT_DONE;
}

typedef enum { NONE, OPTIONAL, NEEDED } need;

static const struct {
    const char *name;
    int (*run)(config_job *self);
    need operand, target;
    const char *form;
} ACTIONS[] = {
    {"push", push, NEEDED, NEEDED, "a FILE, and one of --vehicle NAME, --group GROUP and --all"},
    {"promote", promote, OPTIONAL, NONE, "a VERSION or nothing"},
    {"revert", revert, OPTIONAL, NONE, "a VERSION or nothing; \"clear\" takes a target"},
    {"clear", clear, NONE, NEEDED, "one of --vehicle NAME, --group GROUP and --all"},
    {"status", status, OPTIONAL, OPTIONAL, "a NAME, --group GROUP or nothing"},
    {"list", list, NONE, NONE, "nothing more"},
    {"show", show, NEEDED, NONE, "a VERSION"},
};

static bool meets(need rule, int count)
{
    return count >= (rule == NEEDED) && count <= (rule != NONE);
}

static int run_action(config_job *self, const char *name)
{
    bool has_push_option = self->first || self->try_names.count || self->dry_run || *self->note;
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        if (strcmp(ACTIONS[i].name, name) != 0)
            continue;
        if (!meets(ACTIONS[i].operand, self->operand != NULL) ||
            !meets(ACTIONS[i].target, target_count(&self->target)) ||
            (has_push_option && ACTIONS[i].run != push))
            return options_refuse(self->spec, "\"%s\" takes %s", name, ACTIONS[i].form);
        return ACTIONS[i].run(self);
    }
    return options_refuse(self->spec,
                          "expected push, promote, revert, clear, status, list or show, "
                          "got \"%s\"",
                          name);
}

int command_config(int argc, char **argv)
{
    config_job self = {.note = ""};
    const command_spec spec = {
        "caravan config",
        USAGE,
        ABOUT,
        (const option_spec[]){
            {"vehicle", "NAME", "for one vehicle", .text = &self.target.vehicle},
            TARGET_OPTIONS(&self.target),
            {"first", "N", "a trial on the N vehicles that were heard last", .text = &self.first},
            {"try", "NAME", "a trial on this vehicle; may be repeated", .list = &self.try_names},
            {"note", "TEXT", "what the version is for", .text = &self.note},
            {"dry-run", NULL, "only check it", .flag = &self.dry_run},
            {"force", NULL, "promote although the trial failed", .flag = &self.force},
            LISTING_OPTION(&self.command.format_name),
            {0}},
        CLIENT_OPTIONS(&self.command.server),
        .max_operands = 2,
    };
    operand_list words = fleet_command_start(&self.command, &spec, argc, argv);
    self.spec = &spec;
    self.operand = words.count > 1 ? words.items[1] : NULL;
    int code = run_action(&self, words.count ? words.items[0] : "status");
    fleet_command_end(&self.command, true);
    free(self.try_names.items);
    return code;
}
