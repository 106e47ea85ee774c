#include "tools/caravan/event_list.h"

#include "common/base/log.h"
#include "common/config/quantity.h"

#include <string.h>

enum { USUAL_LIMIT = 1000, MOST_LIMIT = 1000000, PAGE_SIZE = 1000 };

const char *const DRIVING_TYPES[] = {"harsh_*",      "possible_crash", "speeding",
                                     "over_revving", "long_idling",    NULL};

const listing_column DRIVING_COLUMNS[] = {{"time", NULL, CELL_TIME},
                                          {"vehicle"},
                                          {"type"},
                                          {"peak_mps2", "fields.peak_mps2"},
                                          {"speed_kmh", "fields.speed_kmh"},
                                          {"rpm", "fields.rpm"},
                                          {"source", "fields.source"},
                                          {"driver"},
                                          {"lat"},
                                          {"lon"},
                                          {0}};

static void refuse(fleet_command *self, const command_spec *spec, const error *err)
{
    fleet_command_end(self, true);
    exit(options_refuse(spec, "%s", err->text));
}

void event_filter_path(fleet_command *self, const command_spec *spec, const char *route,
                       const event_filter *filter)
{
    url_path(&self->path, "/%s", route);
    url_query(&self->path, "vehicle", filter->vehicle);
    url_query(&self->path, "group", filter->group);
    url_query(&self->path, "driver", filter->driver);
    url_query(&self->path, "verdict", filter->verdict);
    for (const char *const *type = filter->types; type && *type; type++)
        url_query(&self->path, "type", *type);
    error err;
    if (!time_range_query(&filter->range, &self->path, &err))
        refuse(self, spec, &err);
}

static void add_details(json_t *event)
{
    buffer details = {0};
    json_t *fields = json_object_get(event, "fields");
    for (void *at = json_object_iter(fields); at; at = json_object_iter_next(fields, at)) {
        const char *name = json_object_iter_key(at);
        if (strcmp(name, "driver") != 0 && strcmp(name, "lat") != 0 && strcmp(name, "lon") != 0)
            buffer_printf(&details, "%s%s=%s", details.size ? " " : "", name,
                          text_at(fields, name));
    }
    json_object_set_new(event, "details", json_string(buffer_text(&details)));
    buffer_free(&details);
}

bool event_list_print(fleet_command *self, const command_spec *spec, const event_filter *filter,
                      const listing_column *columns)
{
    int64_t limit = USUAL_LIMIT;
    error err;
    if (filter->limit && !parse_integer(filter->limit, 1, MOST_LIMIT, &limit, &err)) {
        error_prefix(&err, "--limit");
        refuse(self, spec, &err);
    }
    json_t *events = NULL;
    const char *after = NULL;
    bool ok = true;
    do {
        char size[24];
        snprintf(size, sizeof size, "%zu", MIN((size_t)limit - json_array_size(events), PAGE_SIZE));
        event_filter_path(self, spec, "events", filter);
        url_query(&self->path, "limit", size);
        url_query(&self->path, "after", after);
        ok = fleet_call(self, "GET", NULL);
        events = events ? events : json_array();
        json_array_extend(events, json_object_get(self->answer, "events"));
        after = text_at(self->answer, "next");
    } while (ok && *after && json_array_size(events) < (size_t)limit);
    for (size_t i = 0; self->format != LISTING_JSON && i < json_array_size(events); i++)
        add_details(json_array_get(events, i));
    if (ok)
        listing_print(self->format, columns, events);
    if (ok && *after && !filter->limit)
        log_warning("these are the newest %d; --limit gives more", USUAL_LIMIT);
    json_decref(events);
    return ok;
}

int event_list_command(const char *name, const char *about, const char *const *types,
                       const listing_column *columns, int argc, char **argv)
{
    fleet_command self = {0};
    event_filter filter = {.types = types};
    const command_spec spec = {
        name,
        "[NAME] [OPTION]...",
        about,
        (const option_spec[]){EVENT_FILTER_OPTIONS(&filter),
                              LISTING_TIME_OPTION(&self.times_name),
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list operands = fleet_command_start(&self, &spec, argc, argv);
    filter.vehicle = operands.count ? operands.items[0] : NULL;
    return fleet_command_end(&self, event_list_print(&self, &spec, &filter, columns));
}
