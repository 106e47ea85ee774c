#include "common/base/log.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/csv_file.h"
#include "tools/caravan/delivery.h"

#include <string.h>
#include <strings.h>

enum { MAX_NAMES = 10000 };

static const listing_column COLUMNS[] = {
    {"name"},
    {"url"},
    {"state", "status.state"},
    {"lag_s", "status.lag_s"},
    {"delivered", "status.delivered"},
    {"gaps", "status.gaps"},
    {"last_error", "status.error"},
    {0},
};

typedef struct {
    json_t *names;
    size_t signal_column, path_column;
} name_file;

static size_t column_called(const csv_row *row, const char *name)
{
    size_t index = 0;
    while (index < row->count && strcasecmp(row->cells[index], name) != 0)
        index++;
    return index;
}

static int rate_header(void *context, const csv_row *row)
{
    (void)context;
    return column_called(row, "signal") < row->count && column_called(row, "path") < row->count;
}

static bool take_header(void *context, const csv_row *row, error *err)
{
    (void)err;
    name_file *self = context;
    self->signal_column = column_called(row, "signal");
    self->path_column = column_called(row, "path");
    return true;
}

static bool take_row(void *context, const csv_row *row, error *err)
{
    name_file *self = context;
    const char *signal = self->signal_column < row->count ? row->cells[self->signal_column] : "";
    const char *path = self->path_column < row->count ? row->cells[self->path_column] : "";
    if (!*path) /* a note, or a signal that keeps its name */
        return true;
    const char *earlier = json_string_value(json_object_get(self->names, signal));
    if (!*signal)
        return error_set(err, "the path \"%s\" has no signal", path);
    if (earlier && strcmp(earlier, path) != 0)
        return error_set(err, "%s already has the path \"%s\"", signal, earlier);
    return settings_put_text(self->names, signal, path, err) &&
           (json_object_size(self->names) <= MAX_NAMES ||
            error_set(err, "more names than the limit of %d", MAX_NAMES));
}

static bool read_names(json_t *settings, const char *path, const char *encoding, error *err)
{
    name_file file = {json_object()};
    json_object_set_new(settings, "names", file.names);
    return csv_file_read(path,
                         &(csv_reading){encoding, rate_header,
                                        "columns called \"signal\" and \"path\"", take_header,
                                        take_row, &file},
                         err) &&
           (json_object_size(file.names) > 0 || error_set(err, "%s: gives no signal a path", path));
}

static int print_schema(fleet_command *fleet)
{
    error err;
    url_path(&fleet->path, "/item.proto");
    bool ok = client_stream(&fleet->server, buffer_text(&fleet->path), body_to_stdout, NULL, &err);
    if (!ok)
        log_error("%s", err.text);
    return fleet_command_end(fleet, ok);
}

int command_sink(int argc, char **argv)
{
    delivery_command self = {"sinks", "sink", COLUMNS};
    word_list kinds = {0}, signals = {0}, names = {0};
    const char *payload = NULL, *from = NULL, *names_path = NULL, *encoding = NULL;
    bool has_vss = false;
    const command_spec spec = {
        "caravan sink",
        "[list]\nadd NAME URL [OPTION]...\nchange NAME [URL] [OPTION]...\n"
        "show|pause|resume|remove NAME\nschema",
        "Manages sinks, which pass the stream on to other systems, at least once. URL is one of\n"
        "  kafka://HOST[,HOST]/TOPIC   mqtt://HOST/PREFIX   nats://HOST/PREFIX   redis://HOST\n"
        "  postgresql://USER@HOST/DATABASE   https://HOST/PATH   file:///FOLDER\n"
        "\"schema\" prints the schema of protobuf payloads.",
        (const option_spec[]){
            {"kind", "KIND", "only such items, as sample or event; may be repeated",
             .list = &kinds},
            {"signal", "NAME", "samples of this signal, with * and ?; may be repeated",
             .list = &signals},
            {"payload", "FORMAT", "json (the default) or protobuf", .text = &payload},
            {"vss", NULL, "give well-known signals their COVESA VSS paths", .flag = &has_vss},
            {"name", "SIGNAL=PATH", "a path of your own; may be repeated", .list = &names},
            {"names", "FILE", "the same, from CSV with the columns signal and path",
             .text = &names_path},
            {"encoding", "NAME", "of that file, if it is not UTF-8", .text = &encoding},
            {"from", "WHERE", "now (the default), or the oldest that the feed holds",
             .text = &from},
            DELIVERY_OPTIONS(&self),
            {0}},
        CLIENT_OPTIONS(&self.fleet.server),
        .max_operands = 3,
    };
    operand_list words = fleet_command_start(&self.fleet, &spec, argc, argv);
    if (words.count == 1 && strcmp(words.items[0], "schema") == 0)
        return print_schema(&self.fleet);
    json_t *settings = has_vss ? json_pack("{sb}", "vss", true) : json_object();
    error err;
    bool ok = !names_path || read_names(settings, names_path, encoding, &err);
    ok &= settings_put_pairs(settings, "names", &names, &err);
    ok &= settings_put_list(settings, "kinds", &kinds, &err);
    ok &= settings_put_list(settings, "signals", &signals, &err);
    ok &= settings_put_text(settings, "format", payload, &err);
    ok &= settings_put_text(settings, "from", from, &err);
    if (!ok)
        json_decref(settings);
    return delivery_run(&self, &spec, words, ok ? settings : NULL, &err);
}
