/* `caravan query try`: asks for one vehicle after another, and lists all their matches. */
#include "tools/caravan/query/job.h"

#include "common/base/log.h"
#include "common/record/limits.h"
#include "common/signal/text.h"

#include <math.h>
#include <string.h>

typedef struct {
    query_job *job;
    bool is_stored;   /* the operand names a query */
    json_t *body;     /* that query, with the options laid over it */
    json_t *vehicles; /* their names, as keys */
    json_t *rows;
    json_t *missing; /* for each input, how many vehicles had no sample of it */
} trial;

static bool add_group(trial *self, const char *group)
{
    fleet_command *command = &self->job->command;
    if (!fleet_fetch_vehicles(command, group, false))
        return false;
    for (size_t i = 0; i < json_array_size(command->answer); i++)
        json_object_set_new(self->vehicles, text_at(json_array_get(command->answer, i), "name"),
                            json_true());
    return true;
}

static bool list_vehicles(trial *self)
{
    const json_t *names = json_object_get(self->body, "vehicles");
    const json_t *groups = json_object_get(self->body, "groups");
    for (size_t i = 0; i < json_array_size(names); i++)
        json_object_set_new(self->vehicles, json_string_value(json_array_get(names, i)),
                            json_true());
    bool ok = json_array_size(names) || json_array_size(groups) || add_group(self, NULL);
    for (size_t i = 0; ok && i < json_array_size(groups); i++)
        ok = add_group(self, json_string_value(json_array_get(groups, i)));
    return ok;
}

static void add_row(trial *self, const char *vehicle, json_t *match)
{
    buffer details = {0};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(match, "fields"), name, value)
        buffer_printf(&details, "%s%s=%s", details.size ? " " : "", name, json_string_value(value));
    json_t *time = json_object_get(match, "time");
    if (json_is_number(time) && self->job->command.format == LISTING_CSV) {
        char text[TIME_TEXT_SIZE];
        format_time(llround(json_number_value(time) * 1e6), text);
        json_object_set_new(match, "time", json_string(text));
    }
    json_object_set_new(match, "vehicle", json_string(vehicle));
    json_object_set_new(match, "details", json_string(buffer_text(&details)));
    json_array_append(self->rows, match);
    buffer_free(&details);
}

static bool try_vehicle(trial *self, const char *vehicle)
{
    fleet_command *command = &self->job->command;
    url_path(&command->path, "/vehicles/%s/matches", vehicle);
    url_query(&command->path, self->is_stored ? "query" : "expression",
              self->job->operands.items[0]);
    url_query(&command->path, "max_age", self->job->max_age);
    url_query(&command->path, "cooldown", self->job->cooldown);
    time_range_query(&self->job->range, &command->path, &(error){0});
    if (!fleet_call(command, "GET", NULL))
        return false;
    const json_t *matches = json_object_get(command->answer, "matches");
    for (size_t i = 0; i < json_array_size(matches); i++)
        add_row(self, vehicle, json_array_get(matches, i));
    if (json_is_true(json_object_get(command->answer, "more")))
        log_warning("%s: only the first %zu matches are shown; go on with --from", vehicle,
                    json_array_size(matches));
    const json_t *missing = json_object_get(command->answer, "missing");
    for (size_t i = 0; i < json_array_size(missing); i++) {
        const char *input = json_string_value(json_array_get(missing, i));
        json_object_set_new(self->missing, input,
                            json_integer(integer_at(self->missing, input) + 1));
    }
    return true;
}

static bool run_trial(trial *self)
{
    if (!list_vehicles(self))
        return false;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (self->vehicles, name, value)
        if (!try_vehicle(self, name))
            return false;
    json_object_foreach (self->missing, name, value)
        log_warning("%lld of %zu vehicles have no sample of %s in that history",
                    json_integer_value(value), json_object_size(self->vehicles), name);
    listing_format format = self->job->command.format;
    bool shows_dates = format == LISTING_TABLE && !self->job->range.spelling;
    const listing_column columns[] = {
        {"time", .kind = shows_dates ? CELL_TIME : CELL_PLAIN}, {"vehicle"}, {"details"}, {0}};
    listing_print(format, columns, self->rows);
    return true;
}

/* The stored query of that name; NULL if there is none. */
static json_t *fetch_stored(fleet_command *command, const char *name)
{
    if (strchr(name, '/') || strlen(name) > VEHICLE_NAME_MAX_LENGTH || !*name)
        return NULL;
    url_path(&command->path, "/queries/%s", name);
    return client_call(&command->server, "GET", buffer_text(&command->path), NULL, &(error){0});
}

int query_try(query_job *self)
{
    error err;
    if (!time_range_query(&self->range, &self->command.path, &err))
        return options_refuse(self->spec, "%s", err.text);
    json_t *body = fetch_stored(&self->command, self->operands.items[0]);
    json_t *settings = query_settings(self, body ? NULL : self->operands.items[0]);
    trial run = {self,          body != NULL, body ? body : json_object(),
                 json_object(), json_array(), json_object()};
    json_object_update(run.body, settings);
    int status = !settings ? EXIT_USAGE : run_trial(&run) ? EXIT_DONE : EXIT_FAILED;
    json_decref(settings);
    json_decref(run.body);
    json_decref(run.vehicles);
    json_decref(run.rows);
    json_decref(run.missing);
    return status;
}
