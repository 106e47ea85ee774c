#include "common/base/log.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/text_file.h"

#include <string.h>

enum { FILE_MAX_SIZE = 16 << 20 };

static const listing_column COLUMNS[] = {{"name"}, {"points"}, {"changed", NULL, CELL_TIME}, {0}};

static bool list(fleet_command *self)
{
    url_path(&self->path, "/fences");
    if (!fleet_call(self, "GET", NULL))
        return false;
    listing_print(self->format, COLUMNS, json_object_get(self->answer, "fences"));
    return true;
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
    buffer_free(&block);
    if (file)
        text_file_close(file);
    return ok;
}

/* `self->path` is set. */
static bool add(fleet_command *self, const char *path, const char *encoding)
{
    buffer text = {0};
    error err;
    bool ok = read_text(path, encoding, &text, &err) &&
              ((self->answer = client_post_bytes(&self->server, buffer_text(&self->path),
                                                 buffer_bytes(&text), &err)) ||
               error_prefix(&err, "%s", path));
    buffer_free(&text);
    if (!ok) {
        log_error("%s", err.text);
        return false;
    }
    if (integer_at(self->answer, "skipped"))
        log_warning("%s: skipped what is no area, such as points and lines: %lld", path,
                    integer_at(self->answer, "skipped"));
    listing_print(self->format, COLUMNS, json_object_get(self->answer, "fences"));
    return true;
}

static bool remove_fence(fleet_command *self, const char *name)
{
    url_path(&self->path, "/fences");
    url_query(&self->path, "name", name);
    if (!fleet_call(self, "DELETE", NULL))
        return false;
    log_info("the fence %s is removed", name);
    return true;
}

int command_fence(int argc, char **argv)
{
    fleet_command self = {0};
    const char *property = NULL, *encoding = NULL;
    const command_spec spec = {
        "caravan fence",
        "[list]\nadd [NAME] FILE\nremove NAME",
        "Manages the named areas that queries test with inside(\"NAME\"). FILE is GeoJSON with\n"
        "polygons, or - for standard input. With a NAME they all make one fence; without, each\n"
        "feature is named by its \"name\" property. A fence replaces any other of its name.",
        (const option_spec[]){
            {"name-property", "KEY", "another property that names the features", .text = &property},
            {"encoding", "NAME", "of the file, if it is not UTF-8", .text = &encoding},
            LISTING_OPTION(&self.format_name),
            {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 3,
    };
    operand_list words = fleet_command_start(&self, &spec, argc, argv);
    const char *action = words.count ? words.items[0] : "list";
    if (strcmp(action, "list") == 0 && words.count <= 1)
        return fleet_command_end(&self, list(&self));
    if (strcmp(action, "remove") == 0 && words.count == 2)
        return fleet_command_end(&self, remove_fence(&self, words.items[1]));
    if (strcmp(action, "add") != 0 || words.count < 2)
        return options_refuse(&spec, "expected \"list\", \"add [NAME] FILE\" or \"remove NAME\"");
    url_path(&self.path, "/fences");
    url_query(&self.path, "name", words.count == 3 ? words.items[1] : NULL);
    url_query(&self.path, "name_property", property);
    return fleet_command_end(&self, add(&self, words.items[words.count - 1], encoding));
}
