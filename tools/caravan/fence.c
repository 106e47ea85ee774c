#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fence/shapes.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/text_file.h"

#include <string.h>

enum { FILE_MAX_SIZE = 16 << 20 };

static const listing_column COLUMNS[] = {{"name"},
                                         {"kind"},
                                         {"points"},
                                         {"speed_limit_kmh"},
                                         {"dwell_s"},
                                         {"zone"},
                                         {"changed", NULL, CELL_TIME},
                                         {0}};

typedef struct {
    fleet_command command;
    const char *property, *encoding, *point, *box, *cell, *since;
    const char *radius, *width, *margin, *speed_limit, *dwell, *enter_delay, *exit_delay, *events;
    bool zone, no_zone;
    buffer rules; /* the flags that set them, as the start of a path */
} fence_job;

static bool parse_seconds(const char *text, double *seconds, error *err)
{
    int64_t duration_us = 0;
    bool ok = parse_duration(text, &duration_us, err);
    *seconds = (double)duration_us / SECOND_US;
    return ok;
}

static bool read_rules(fence_job *self, error *err)
{
    const struct {
        const char *text, *flag, *rule;
        bool (*parse)(const char *text, double *value, error *err);
    } numbers[] = {
        {self->radius, "--radius", "radius_m", parse_length},
        {self->width, "--width", "width_m", parse_length},
        {self->margin, "--margin", "margin_m", parse_length},
        {self->speed_limit, "--speed-limit", "speed_limit_kmh", parse_number},
        {self->dwell, "--dwell", "dwell_s", parse_seconds},
        {self->enter_delay, "--enter-delay", "enter_delay_s", parse_seconds},
        {self->exit_delay, "--exit-delay", "exit_delay_s", parse_seconds},
    };
    url_path(&self->rules, "/fences");
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        double value = 0;
        if (numbers[i].text && !numbers[i].parse(numbers[i].text, &value, err))
            return error_prefix(err, "%s", numbers[i].flag);
        if (numbers[i].text)
            url_query_number(&self->rules, numbers[i].rule, value);
    }
    url_query(&self->rules, "zone", self->no_zone ? "false" : self->zone ? "true" : NULL);
    url_query(&self->rules, "events", self->events);
    int64_t since_us = 0;
    if (self->since && !parse_time(self->since, &since_us, err))
        return error_prefix(err, "--since");
    char since[TIME_TEXT_SIZE];
    format_time(since_us, since);
    url_query(&self->rules, "since", self->since ? since : NULL);
    return true;
}

static bool list(fence_job *self, const char *name, error *err)
{
    fleet_command *command = &self->command;
    url_path(&command->path, "/fences");
    url_query(&command->path, "name", name);
    url_query(&command->path, "zone", self->no_zone ? "false" : self->zone ? "true" : NULL);
    if (self->point && !url_query_place(&command->path, self->point, err))
        return error_prefix(err, "--point");
    command->answer = client_call(&command->server, "GET", buffer_text(&command->path), NULL, err);
    return command->answer != NULL;
}

static const char *geojson_path(fence_job *self, const char *name)
{
    url_path(&self->command.path, "/fences");
    url_query(&self->command.path, "format", "geojson");
    url_query(&self->command.path, "name", name);
    return buffer_text(&self->command.path);
}

/* Takes `document`; NULL has failed already. */
static bool post(fence_job *self, json_t *document, error *err)
{
    return document &&
           (self->command.answer = client_call(&self->command.server, "POST",
                                               buffer_text(&self->rules), document, err));
}

static bool read_text(const char *path, const char *encoding, buffer *text, error *err)
{
    text_file *file = text_file_open(path, encoding, err);
    buffer block = {0};
    bool ok = file != NULL;
    while (ok && (ok = text_file_read(file, &block, err)) && block.size > 0) {
        buffer_append(text, block.data, block.size);
        ok = text->size <= FILE_MAX_SIZE ||
             error_set(err, "%s: larger than the limit of %d MiB", path, FILE_MAX_SIZE >> 20);
    }
    ok = ok && (text->size > 0 || error_set(err, "%s: the file is empty", path));
    buffer_free(&block);
    if (file)
        text_file_close(file);
    return ok;
}

static bool add_file(fence_job *self, const char *name, const char *path, error *err)
{
    fleet_command *command = &self->command;
    url_query(&self->rules, "name", name);
    url_query(&self->rules, "name_property", self->property);
    buffer text = {0};
    bool ok = read_text(path, self->encoding, &text, err) &&
              ((command->answer = client_post_bytes(&command->server, buffer_text(&self->rules),
                                                    buffer_bytes(&text), err)) ||
               error_prefix(err, "%s", path));
    buffer_free(&text);
    if (ok && integer_at(command->answer, "skipped"))
        log_warning("%s: skipped points without a radius, lines without a width and the like: %lld",
                    path, integer_at(command->answer, "skipped"));
    const json_t *replaced = json_object_get(command->answer, "replaced");
    if (json_array_size(replaced) > 0)
        log_info("%s: fences that replaced one of the same name: %zu, first \"%s\"", path,
                 json_array_size(replaced), json_string_value(json_array_get(replaced, 0)));
    return ok;
}

static bool add_grid(fence_job *self, const char *name, error *err)
{
    double cell_m = 1000;
    if (self->cell && !parse_length(self->cell, &cell_m, err))
        return error_prefix(err, "--cell");
    url_query(&self->rules, "zone", self->zone || self->no_zone ? NULL : "true");
    return post(self, shape_grid(name ? name : "zone", self->box, cell_m, err), err);
}

static bool remove_fences(fence_job *self, operand_list words, error *err)
{
    fleet_command *command = &self->command;
    for (int i = 1; i < words.count; i++) {
        url_path(&command->path, "/fences");
        url_query(&command->path, "name", words.items[i]);
        json_t *answer =
            client_call(&command->server, "DELETE", buffer_text(&command->path), NULL, err);
        if (!answer)
            return false;
        json_decref(answer);
        log_info("the fence %s is removed", words.items[i]);
    }
    return true;
}

static int run(fence_job *self, const command_spec *spec, operand_list words)
{
    const char *action = words.count ? words.items[0] : "list";
    const char *name = words.count > 1 ? words.items[1] : NULL;
    client *server = &self->command.server;
    error err;
    bool ok = false;
    if (!read_rules(self, &err))
        return options_refuse(spec, "%s", err.text);
    if (strcmp(action, "list") == 0 && words.count <= 2) {
        ok = list(self, name, &err);
    } else if (strcmp(action, "add") == 0 && words.count == 2 && self->point && self->radius) {
        url_query(&self->rules, "name", name);
        ok = post(self, shape_point(self->point, &err), &err);
    } else if (strcmp(action, "add") == 0 && name && words.count <= 3 && !self->point) {
        ok = add_file(self, words.count == 3 ? name : NULL, words.items[words.count - 1], &err);
    } else if (strcmp(action, "grid") == 0 && words.count <= 2 && self->box) {
        ok = add_grid(self, name, &err);
    } else if (strcmp(action, "set") == 0 && words.count == 2) {
        ok = post(self, client_call(server, "GET", geojson_path(self, name), NULL, &err), &err);
    } else if (strcmp(action, "export") == 0 && words.count <= 2) {
        ok = client_stream(server, geojson_path(self, name), body_to_stdout, NULL, &err);
    } else if (strcmp(action, "remove") == 0 && name) {
        ok = remove_fences(self, words, &err);
    } else {
        return options_refuse(spec, "expected one of these:\n%s", spec->arguments);
    }
    if (!ok)
        log_error("%s", err.text);
    else if (self->command.answer)
        listing_print(self->command.format, COLUMNS,
                      json_object_get(self->command.answer, "fences"));
    return ok ? EXIT_DONE : EXIT_FAILED;
}

int command_fence(int argc, char **argv)
{
    fence_job self = {0};
    const command_spec spec = {
        "caravan fence",
        "[list [NAME]] [--point LAT,LON]\nadd [NAME] FILE\nadd NAME --point LAT,LON --radius "
        "LENGTH\n"
        "grid [NAME] --bbox WEST,SOUTH,EAST,NORTH [--cell LENGTH]\nset NAME OPTION...\n"
        "export [NAME]\nremove NAME...",
        "Manages the named areas that raise events, that queries test with inside(\"NAME\"), and\n"
        "that orders are forecast for. FILE is GeoJSON, or - for standard input: polygons, points\n"
        "with a radius_m and lines with a width_m. With a NAME they all make one fence; without,\n"
        "each feature is named by its \"name\" property. A fence replaces any other of its name.\n"
        "It applies to data from now on; --since applies it to what is stored too.",
        (const option_spec[]){
            {"name-property", "KEY", "another property that names the features",
             .text = &self.property},
            {"encoding", "NAME", "of the file, if it is not UTF-8", .text = &self.encoding},
            {"point", "LAT,LON", "a circle's centre; or list the fences there",
             .text = &self.point},
            {"radius", "LENGTH", "of circles, such as 200m", .text = &self.radius},
            {"width", "LENGTH", "of corridors, from side to side", .text = &self.width},
            {"speed-limit", "KMH", "raise fence_speeding above it; 0 for none",
             .text = &self.speed_limit},
            {"dwell", "DURATION", "raise fence_dwell after such a stay; 0 for never",
             .text = &self.dwell},
            {"enter-delay", "DURATION", "ignore shorter stays", .text = &self.enter_delay},
            {"margin", "LENGTH", "how far outside counts as having left (30m)",
             .text = &self.margin},
            {"exit-delay", "DURATION", "how long outside counts as having left (10s)",
             .text = &self.exit_delay},
            {"zone", NULL, "forecast and price orders for it", .flag = &self.zone},
            {"no-zone", NULL, "or do not", .flag = &self.no_zone},
            {"events", "on|off", "whether it raises events (on, but for zones)",
             .text = &self.events},
            {"since", "TIME", "work out all fence events again from then", .text = &self.since},
            {"bbox", "W,S,E,N", "what a grid of zones fills, in degrees", .text = &self.box},
            {"cell", "LENGTH", "the size of its zones (1km)", .text = &self.cell},
            LISTING_TIME_OPTION(&self.command.times_name),
            LISTING_OPTION(&self.command.format_name),
            {0}},
        CLIENT_OPTIONS(&self.command.server),
        .max_operands = -1,
    };
    int status = run(&self, &spec, fleet_command_start(&self.command, &spec, argc, argv));
    buffer_free(&self.rules);
    fleet_command_end(&self.command, true);
    return status;
}
