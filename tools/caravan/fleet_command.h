/* What the commands that manage the fleet share. Their failures are logged here, not returned. */
#pragma once

#include "tools/caravan/client.h"
#include "tools/caravan/listing.h"

/* Starts zeroed, and ends with fleet_command_end. */
typedef struct {
    client server;
    const char *format_name; /* for LISTING_OPTION */
    const char *times_name;  /* for LISTING_TIME_OPTION */
    listing_format format;
    buffer path;    /* for url_path */
    json_t *answer; /* the latest */
} fleet_command;

/* As options_parse; also settles the format. */
operand_list fleet_command_start(fleet_command *self, const command_spec *spec, int argc,
                                 char **argv);
/* Gives the exit code. */
int fleet_command_end(fleet_command *self, bool ok);

/* Calls `path`, and keeps the answer. Takes `body`, which may be NULL. */
bool fleet_call(fleet_command *self, const char *method, json_t *body);
/* Copies the answer to a GET of `path` to standard output, as it comes. */
bool fleet_pass_on(fleet_command *self);
/* Keeps, as the answer, the array of all vehicles, or of a group's. An unknown group is an error.
 */
bool fleet_fetch_vehicles(fleet_command *self, const char *group, bool with_status);

/* The answer's member; "" unless it is text. */
const char *text_at(const json_t *object, const char *key);
/* The same; 0 unless it is a whole number. */
long long integer_at(const json_t *object, const char *key);

typedef struct {
    const char *name, *plate, *vin, *model;
    word_list groups;
} detail_flags;

/* clang-format off */
#define DETAIL_OPTIONS(self) \
    {"plate", "TEXT", "the number plate", .text = &(self)->plate}, \
    {"vin", "TEXT", "the vehicle identification number", .text = &(self)->vin}, \
    {"model", "TEXT", "make and model", .text = &(self)->model}
/* clang-format on */

/* Those that are given, as the API takes them; NULL unless they are UTF-8. */
json_t *details_to_json(const detail_flags *details);

typedef struct {
    const char *vehicle, *group;
    bool all;
} target_flags;

/* clang-format off */
#define TARGET_OPTIONS(self) \
    {"group", "GROUP", "for the vehicles of a group", .text = &(self)->group}, \
    {"all", NULL, "for the whole fleet", .flag = &(self)->all}
/* clang-format on */

/* How many of the three are given. */
int target_count(const target_flags *target);
/* As the API takes it; NULL unless it is UTF-8. */
json_t *target_to_json(const target_flags *target);

/* Logs why a body could not be built, and gives false. */
bool refuse_non_utf8(void);
