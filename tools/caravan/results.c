/* The commands that list what applications have made of one vehicle, and that make it anew. */
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/time_range.h"

typedef struct {
    const char *type;
    const char *const *titles; /* of the table, after start and end; up to NULL */
} result_list;

enum { MAX_TITLES = 12 };

/* clang-format off */
static const result_list TRIPS = {"trip", (const char *const[]){
    "distance_km", "duration_s", "idle_s", "fuel_l", "energy_kwh", "driver", "under_way", NULL}};
static const result_list STOPS = {"stop", (const char *const[]){
    "duration_s", "idle_s", "fuel_l", "lat", "lon", "driver", "under_way", NULL}};
static const result_list RIDES = {"ride", (const char *const[]){
    "order", "driver", "paid_km", "unpaid_km", "fares", "paid_cost", "unpaid_cost", "profit", NULL}};
static const result_list SHIFTS = {"shift", (const char *const[]){
    "driver", "rides", "paid_km", "unpaid_km", "fares", "profit", "profit_per_hour", NULL}};
/* clang-format on */

static bool show_results(fleet_command *self, const result_list *list, bool times_are_spelled)
{
    if (self->format != LISTING_TABLE) {
        url_query(&self->path, "format", self->format == LISTING_CSV ? "csv" : "json");
        return fleet_pass_on(self);
    }
    cell_kind times = times_are_spelled ? CELL_PLAIN : CELL_TIME;
    listing_column columns[MAX_TITLES] = {{"start", .kind = times}, {"end", .kind = times}};
    for (size_t i = 0; list->titles[i]; i++)
        columns[2 + i].title = list->titles[i];
    if (!fleet_call(self, "GET", NULL))
        return false;
    listing_print(self->format, columns, self->answer);
    return true;
}

typedef struct {
    const char *name, *about;
    const result_list *usual, *other;
    const char *flag, *flag_help; /* that chooses the other */
} result_command;

static int list_results(const result_command *command, int argc, char **argv)
{
    fleet_command self = {0};
    time_range range = {0};
    const char *driver = NULL;
    bool wants_other = false;
    const option_spec options[] = {
        {command->flag, NULL, command->flag_help, .flag = &wants_other},
        {"driver", "DRIVER", "only this driver's", .text = &driver},
        TIME_RANGE_OPTIONS(&range),
        LISTING_OPTION(&self.format_name),
        {0},
    };
    const command_spec spec = {command->name,    "NAME [OPTION]...",           command->about,
                               options,          CLIENT_OPTIONS(&self.server), .min_operands = 1,
                               .max_operands = 1};
    const char *vehicle = fleet_command_start(&self, &spec, argc, argv).items[0];
    const result_list *list = wants_other ? command->other : command->usual;
    url_path(&self.path, "/vehicles/%s/results/%s", vehicle, list->type);
    url_query(&self.path, "driver", driver);
    error err;
    bool is_valid = time_range_query(&range, &self.path, &err);
    int status = fleet_command_end(&self, is_valid && show_results(&self, list, range.spelling));
    return is_valid ? status : options_refuse(&spec, "%s", err.text);
}

int command_trips(int argc, char **argv)
{
    return list_results(
        &(result_command){
            "caravan trips",
            "Lists a vehicle's trips, one still under way included, with all that the server had\n"
            "acknowledged before the call. CSV has the columns start,end,distance_km,...",
            &TRIPS, &STOPS, "stops", "the stops between the trips instead"},
        argc, argv);
}

int command_profit(int argc, char **argv)
{
    return list_results(
        &(result_command){"caravan profit",
                          "Lists a vehicle's paid rides: each one's fare against the cost of the "
                          "ride and of the\nunpaid way to it. \"caravan report --by driver\" sums "
                          "them over the fleet.",
                          &RIDES, &SHIFTS, "shifts", "the drivers' shifts instead"},
        argc, argv);
}

int command_recompute(int argc, char **argv)
{
    fleet_command self = {0};
    time_range range = {0};
    const option_spec options[] = {
        {"from", "TIME", "start here: Unix seconds, or a date such as 2026-03-01",
         .text = &range.from},
        {"to", "TIME", "end here", .text = &range.to},
        {0},
    };
    const command_spec spec = {
        "caravan recompute",
        "NAME [OPTION]...",
        "Has the applications run again over a vehicle's history, as is useful after an upgrade.\n"
        "Late data, imports, assignments and settings need no such call.",
        options,
        CLIENT_OPTIONS(&self.server),
        .min_operands = 1,
        .max_operands = 1,
    };
    const char *vehicle = fleet_command_start(&self, &spec, argc, argv).items[0];
    url_path(&self.path, "/vehicles/%s/recompute", vehicle);
    error err;
    bool is_valid = time_range_query(&range, &self.path, &err);
    int status = fleet_command_end(&self, is_valid && fleet_call(&self, "POST", NULL));
    return is_valid ? status : options_refuse(&spec, "%s", err.text);
}
