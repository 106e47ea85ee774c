#include "common/base/log.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

#include <string.h>

enum { OVERVIEW_MAX_VEHICLES = 50 };

static const listing_column COLUMNS[] = {
    {"name"},
    {"key", "key.state"},
    {"connected", "link.connected"},
    {"last_heard", "link.last_heard", CELL_TIME},
    {"samples", "stored.samples_stored"},
    {"samples_lost"},
    {"frames_lost"},
    {"spool", "health.spool_bytes", CELL_BYTES},
    {"received", "link.bytes_received", CELL_BYTES},
    {"config", "config.running"},
    {"agent", "link.agent_version"},
    {0},
};

static const listing_column STAGE_COLUMNS[] = {
    {"stage", "name"},   {"kind"},       {"rate"},       {"unit"},
    {"queue"},           {"queue_unit"}, {"delay_s"},    {"busy_share"},
    {"heartbeat_age_s"}, {"stalled"},    {"bottleneck"}, {0},
};

static const listing_column ALERT_COLUMNS[] = {
    {"number"},
    {"since", NULL, CELL_TIME},
    {"until", NULL, CELL_TIME},
    {"kind"},
    {"subject"},
    {"repeats"},
    {"text"},
    {0},
};

static const listing_column NODE_COLUMNS[] = {
    {"node", "name"},       {"role"},  {"alive"}, {"on_duty"}, {"partitions"},
    {"records_per_second"}, {"lag_s"}, {0},
};

static void warn_of_shared_key(const json_t *vehicle)
{
    if (json_is_integer(json_object_get(json_object_get(vehicle, "link"), "key_on_two_units")))
        log_warning("%s: its key was in use on two units", text_at(vehicle, "name"));
}

static bool show_vehicle(fleet_command *self, const char *name)
{
    url_path(&self->path, "/vehicles/%s", name);
    if (!fleet_call(self, "GET", NULL))
        return false;
    listing_print_fields(self->format, self->answer);
    warn_of_shared_key(self->answer);
    return true;
}

static bool show_vehicles(fleet_command *self, const char *group)
{
    if (!fleet_fetch_vehicles(self, group, true))
        return false;
    listing_print(self->format, COLUMNS, self->answer);
    for (size_t i = 0; i < json_array_size(self->answer); i++)
        warn_of_shared_key(json_array_get(self->answer, i));
    return true;
}

/* On a screen, the few counters that have moved should stand out. */
static void hide_zeros(json_t *counters)
{
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (counters, next, key, value)
        if (json_is_integer(value) && json_integer_value(value) == 0)
            json_object_del(counters, key);
}

static bool show_monitor(fleet_command *self, const char *list, const listing_column *columns)
{
    url_path(&self->path, "/monitor");
    if (!fleet_call(self, "GET", NULL))
        return false;
    listing_print(self->format, columns, json_object_get(self->answer, list));
    return true;
}

static bool show_nodes(fleet_command *self)
{
    url_path(&self->path, "/monitor");
    if (!fleet_call(self, "GET", NULL))
        return false;
    const json_t *nodes = json_object_get(json_object_get(self->answer, "cluster"), "nodes");
    if (!nodes)
        log_warning("the server is on its own, and no node of a cluster");
    listing_print(self->format, NODE_COLUMNS, nodes);
    return true;
}

/* The vehicles' figures come from the server's own stages, so they would be waited for. */
static bool has_stalled(const json_t *stages)
{
    for (size_t i = 0; i < json_array_size(stages); i++) {
        const json_t *stage = json_array_get(stages, i);
        if (json_is_true(json_object_get(stage, "stalled")) &&
            strcmp(text_at(stage, "kind"), "sink") != 0)
            return true;
    }
    return false;
}

/* `self` holds the monitor's answer. */
static bool print_overview(fleet_command *self, json_t *server)
{
    const json_t *stages = json_object_get(self->answer, "stages");
    json_object_del(server, "warnings");
    json_object_del(server, "disk"); /* the host and the platform say the same */
    hide_zeros(json_object_get(server, "ingest"));
    hide_zeros(json_object_get(server, "stream"));
    listing_print_fields(LISTING_TABLE, server);
    putchar('\n');
    listing_print(LISTING_TABLE, STAGE_COLUMNS, stages);
    const json_t *nodes = json_object_get(json_object_get(self->answer, "cluster"), "nodes");
    if (nodes) {
        putchar('\n');
        listing_print(LISTING_TABLE, NODE_COLUMNS, nodes);
    }
    long long count = integer_at(json_object_get(server, "fleet"), "vehicles");
    if (count > OVERVIEW_MAX_VEHICLES)
        puts("\n\"caravan status --vehicles\" lists the vehicles.");
    if (count == 0 || count > OVERVIEW_MAX_VEHICLES || has_stalled(stages))
        return true;
    if (!fleet_fetch_vehicles(self, NULL, true))
        return false;
    putchar('\n');
    listing_print(LISTING_TABLE, COLUMNS, self->answer);
    return true;
}

static bool add_monitor(fleet_command *self, json_t *server)
{
    url_path(&self->path, "/monitor");
    if (!fleet_call(self, "GET", NULL))
        return false;
    if (self->format == LISTING_JSON)
        json_object_update_missing(server, self->answer);
    for (const char *const *key = (const char *[]){"host", "platform", "bottleneck", NULL}; *key;
         key++)
        json_object_set(server, *key, json_object_get(self->answer, *key));
    json_t *bus = json_object_get(json_object_get(self->answer, "cluster"), "bus");
    if (bus && self->format != LISTING_JSON)
        json_object_set(server, "bus", bus);
    return true;
}

static bool show_server(fleet_command *self)
{
    url_path(&self->path, "/status");
    if (!fleet_call(self, "GET", NULL))
        return false;
    json_t *server = json_incref(self->answer);
    json_t *warnings = json_incref(json_object_get(server, "warnings"));
    bool ok = add_monitor(self, server);
    if (ok && self->format == LISTING_TABLE)
        ok = print_overview(self, server);
    else if (ok)
        listing_print_fields(self->format, server);
    fflush(stdout);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            log_warning("%s", json_string_value(json_array_get(warnings, i)));
    json_decref(warnings);
    json_decref(server);
    return ok;
}

int command_status(int argc, char **argv)
{
    fleet_command self = {0};
    const char *group = NULL;
    bool vehicles = false, stages = false, alerts = false, nodes = false;
    const command_spec spec = {
        "caravan status",
        "[OPTION]...\nNAME",
        "Shows the server's counters, its host and platform, and what needs attention; as a\n"
        "table, without the counters that are 0, and with its stages and a small fleet.\n"
        "With a NAME, shows that vehicle's link, config, health, spool and every counter.",
        (const option_spec[]){
            {"vehicles", NULL, "a row for each vehicle", .flag = &vehicles},
            {"group", "GROUP", "the same, for one group", .text = &group},
            {"stages", NULL, "a row for each stage, application and sink", .flag = &stages},
            {"alerts", NULL, "the server's alerts about itself", .flag = &alerts},
            {"nodes", NULL, "a row for each node of a cluster", .flag = &nodes},
            LISTING_OPTION(&self.format_name),
            {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list names = fleet_command_start(&self, &spec, argc, argv);
    if ((names.count > 0) + (vehicles || group) + stages + alerts + nodes > 1)
        return options_refuse(&spec, "expected a NAME, --vehicles, --group, --stages, --alerts or "
                                     "--nodes, but not two of them");
    if (nodes)
        return fleet_command_end(&self, show_nodes(&self));
    if (stages || alerts)
        return fleet_command_end(&self, stages ? show_monitor(&self, "stages", STAGE_COLUMNS)
                                               : show_monitor(&self, "alerts", ALERT_COLUMNS));
    return fleet_command_end(&self, names.count         ? show_vehicle(&self, names.items[0])
                                    : vehicles || group ? show_vehicles(&self, group)
                                                        : show_server(&self));
}
