#include "tools/caravan/fleet_command.h"

#include "common/base/log.h"
#include "tools/caravan/fleet_csv.h"

operand_list fleet_command_start(fleet_command *self, const command_spec *spec, int argc,
                                 char **argv)
{
    operand_list operands = options_parse(spec, argc, argv);
    error err;
    if (!listing_choose(self->format_name, &self->format, &err) ||
        !listing_choose_times(self->times_name, &err))
        exit(options_refuse(spec, "%s", err.text));
    for (int i = 0; i < operands.count; i++)
        if (!*operands.items[i])
            exit(options_refuse(spec, "an argument is empty"));
    return operands;
}

int fleet_command_end(fleet_command *self, bool ok)
{
    json_decref(self->answer);
    buffer_free(&self->path);
    client_close(&self->server);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

bool fleet_call(fleet_command *self, const char *method, json_t *body)
{
    error err;
    json_decref(self->answer);
    self->answer = client_call(&self->server, method, buffer_text(&self->path), body, &err);
    if (!self->answer)
        log_error("%s", err.text);
    return self->answer != NULL;
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

long long integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool fleet_pass_on(fleet_command *self)
{
    error err;
    bool is_whole =
        client_stream(&self->server, buffer_text(&self->path), body_to_stdout, NULL, &err);
    if (!is_whole)
        log_error("%s", err.text);
    return is_whole;
}

bool fleet_fetch_vehicles(fleet_command *self, const char *group, bool with_status)
{
    json_t *all = json_array();
    const char *after = "";
    bool ok = true;
    do {
        url_path(&self->path, "/vehicles");
        url_query(&self->path, "group", group);
        url_query(&self->path, "status", with_status ? "on" : NULL);
        url_query(&self->path, "after", after);
        ok = fleet_call(self, "GET", NULL);
        json_array_extend(all, json_object_get(self->answer, "vehicles"));
        after = text_at(self->answer, "next");
    } while (*after);
    json_decref(self->answer);
    self->answer = all;
    if (ok && group && !json_array_size(all)) {
        log_error("no vehicle is in the group \"%s\"", group);
        return false;
    }
    return ok;
}

json_t *details_to_json(const detail_flags *details)
{
    const char *const keys[] = {"name", "plate", "vin", "model"};
    const char *const values[] = {details->name, details->plate, details->vin, details->model};
    json_t *object = json_object();
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        ok =
            ok && (!values[i] || json_object_set_new(object, keys[i], json_string(values[i])) == 0);
    if (details->groups.count)
        json_object_set_new(object, "groups", json_array());
    for (size_t i = 0; i < details->groups.count; i++)
        ok = ok && append_groups(json_object_get(object, "groups"), details->groups.items[i]);
    if (ok)
        return object;
    json_decref(object);
    return NULL;
}

int target_count(const target_flags *target)
{
    return (target->vehicle != NULL) + (target->group != NULL) + target->all;
}

json_t *target_to_json(const target_flags *target)
{
    return target->vehicle ? json_pack("{ss}", "vehicle", target->vehicle)
           : target->group ? json_pack("{ss}", "group", target->group)
                           : json_pack("{sb}", "all", true);
}

bool refuse_non_utf8(void)
{
    log_error("an argument is not UTF-8 text");
    return false;
}
