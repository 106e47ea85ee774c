#include "common/base/file.h"
#include "common/base/log.h"
#include "common/cli/progress.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/fleet_csv.h"
#include "tools/caravan/private_output.h"

#include <string.h>

typedef struct {
    fleet_command command;
    detail_flags details;
    const char *csv, *encoding, *out;
    bool replace;
} enroll_job;

static const char ABOUT[] =
    "Adds a vehicle, and prints its agent's config: name, key and server. Or adds a fleet from a\n"
    "CSV file with a column \"name\", and any of plate, vin, model and groups.\n"
    "Safe to repeat: a vehicle keeps its key, and takes the details that are given.";

static const listing_column COLUMNS[] = {{"name"}, {"outcome"}, {"config"}, {0}};

/* Gives the file's path, to free, or NULL. */
static char *save_config(const char *folder, const json_t *vehicle)
{
    const char *name = text_at(vehicle, "name");
    char *path = text_format("%s/%s.conf", folder, name);
    error err;
    if (strchr(name, '/'))
        error_format(&err, "the name \"%s\" cannot be a file's", name);
    else if (folder_create(folder, &err) &&
             file_replace(path, bytes_of_text(text_at(vehicle, "config")), &err))
        return path;
    log_error("%s", err.text);
    free(path);
    return NULL;
}

/* The list shows no key. */
static bool save_and_list(enroll_job *self, const json_t *vehicles)
{
    json_t *rows = json_array();
    progress shown = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(vehicles); i++) {
        const json_t *vehicle = json_array_get(vehicles, i);
        bool wanted = self->out && *text_at(vehicle, "config");
        char *path = wanted ? save_config(self->out, vehicle) : NULL;
        ok = path || !wanted;
        json_array_append_new(rows,
                              json_pack("{ss ss so?}", "name", text_at(vehicle, "name"), "outcome",
                                        text_at(vehicle, "outcome"), "config", json_string(path)));
        free(path);
        if (progress_due(&shown))
            progress_show(&shown, "%zu of %zu configs written", i, json_array_size(vehicles));
    }
    progress_clear(&shown);
    if (ok)
        listing_print(self->command.format, COLUMNS, rows);
    json_decref(rows);
    return ok;
}

static const json_t *enrolled_vehicles(const fleet_command *command)
{
    if (*text_at(command->answer, "warning"))
        log_warning("%s", text_at(command->answer, "warning"));
    return json_object_get(command->answer, "vehicles");
}

/* The server names a refused vehicle by its index, which means nothing to the user. */
static bool post_vehicles(enroll_job *self, json_t *vehicles, const fleet_csv *file)
{
    static const char ENTRY[] = "vehicles[";
    error err;
    self->command.answer = client_call(&self->command.server, "POST", "/vehicles",
                                       json_pack("{so}", "vehicles", vehicles), &err);
    if (self->command.answer)
        return true;
    const char *cause = strncmp(err.text, ENTRY, strlen(ENTRY)) ? NULL : strstr(err.text, "]: ");
    size_t index = cause ? strtoul(err.text + strlen(ENTRY), NULL, 10) : 0;
    if (cause && file && index < file->lines.count)
        log_error("%s:%zu: %s", self->csv, file->lines.items[index], cause + 3);
    else
        log_error("%s", cause ? cause + 3 : err.text);
    return false;
}

static bool enrol_fleet(enroll_job *self)
{
    fleet_csv file;
    error err;
    bool ok = fleet_csv_read(self->csv, self->encoding, &file, &err);
    if (!ok)
        log_error("%s", err.text);
    ok = ok && post_vehicles(self, json_incref(file.vehicles), &file) &&
         save_and_list(self, enrolled_vehicles(&self->command));
    if (ok && !self->out)
        log_info("run it again with --out DIR to get each vehicle's config");
    fleet_csv_free(&file);
    return ok;
}

static bool request_credentials(enroll_job *self)
{
    if (self->replace) {
        url_path(&self->command.path, "/vehicles/%s/key", self->details.name);
        return fleet_call(&self->command, "POST", NULL);
    }
    json_t *details = details_to_json(&self->details);
    return details ? post_vehicles(self, json_pack("[o]", details), NULL) : refuse_non_utf8();
}

static bool enrol_one(enroll_job *self)
{
    if (!request_credentials(self))
        return false;
    const json_t *vehicles = enrolled_vehicles(&self->command);
    const json_t *vehicle = json_array_get(vehicles, 0);
    const char *name = text_at(vehicle, "name"), *outcome = text_at(vehicle, "outcome");
    if (strcmp(outcome, "revoked") == 0) {
        log_error("%s is revoked; --replace gives it a new key", name);
        return false;
    }
    if (strcmp(outcome, "created") != 0 && !self->replace)
        log_info("%s was already enrolled, and keeps its key; --replace gives it a new one", name);
    if (self->out)
        return save_and_list(self, vehicles);
    make_output_private();
    if (self->command.format == LISTING_JSON)
        listing_print_fields(LISTING_JSON, vehicle);
    else
        fputs(text_at(vehicle, "config"), stdout);
    return true;
}

static const char *misuse(const enroll_job *self)
{
    const detail_flags *details = &self->details;
    bool has_details = details->plate || details->vin || details->model || details->groups.count;
    if (!self->csv == !details->name)
        return "expected either a NAME or --csv FILE";
    if (self->csv && (has_details || self->replace))
        return "with --csv, details come from the file, and no key is replaced";
    if (self->replace && has_details)
        return "--replace changes only the key; \"caravan vehicles set\" changes details";
    if (details->name && strcasestr(details->name, ".csv"))
        return "to enrol a fleet from a file, give it as --csv FILE";
    return NULL;
}

int command_enroll(int argc, char **argv)
{
    enroll_job self = {0};
    const command_spec spec = {
        "caravan enroll",
        "NAME [OPTION]...\n--csv FILE [--out DIR]",
        ABOUT,
        (const option_spec[]){
            DETAIL_OPTIONS(&self.details),
            {"group", "GROUP", "a group to be in; may be repeated", .list = &self.details.groups},
            {"replace", NULL, "for a new gateway: issue a new key, and retire the old one",
             .flag = &self.replace},
            {"csv", "FILE", "a fleet, with a row for each vehicle", .text = &self.csv},
            {"encoding", "NAME", "of that file, unless it is UTF-8", .text = &self.encoding},
            {"out", "DIR", "write each config to a private DIR/NAME.conf", .text = &self.out},
            LISTING_OPTION(&self.command.format_name),
            {0}},
        CLIENT_OPTIONS(&self.command.server),
        .max_operands = 1,
    };
    operand_list operands = fleet_command_start(&self.command, &spec, argc, argv);
    self.details.name = operands.count ? operands.items[0] : NULL;
    const char *problem = misuse(&self);
    int status = problem ? options_refuse(&spec, "%s", problem)
                         : fleet_command_end(&self.command,
                                             self.csv ? enrol_fleet(&self) : enrol_one(&self));
    free(self.details.groups.items);
    return status;
}
