#include "common/base/log.h"
#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/fleet_csv.h"
#include "tools/caravan/private_output.h"

#include <string.h>

static const char *const ROLES[] = {"read", "write", "admin", "send", "driver", NULL};
static const listing_column COLUMNS[] = {{"name"},
                                         {"person"},
                                         {"role"},
                                         {"groups"},
                                         {"vehicle"},
                                         {"created", NULL, CELL_TIME},
                                         {"expires", NULL, CELL_TIME},
                                         {0}};

typedef struct {
    const char *role, *person, *vehicle, *expires;
    word_list groups;
} token_flags;

static bool list(fleet_command *self)
{
    url_path(&self->path, "/tokens");
    if (!fleet_call(self, "GET", NULL))
        return false;
    listing_print(self->format, COLUMNS, json_object_get(self->answer, "tokens"));
    return true;
}

static bool create(fleet_command *self, const char *name, const token_flags *flags)
{
    json_t *groups = json_array();
    bool is_text = true;
    for (size_t i = 0; i < flags->groups.count; i++)
        is_text &= append_groups(groups, flags->groups.items[i]);
    char seconds[TIME_TEXT_SIZE]; /* a date is read here, in the user's zone */
    int64_t time_us;
    const char *expires = flags->expires;
    if (expires && parse_time(expires, &time_us, &(error){0}) && format_time_iso(time_us, seconds))
        expires = seconds;
    json_t *body = json_pack("{ss ss so}", "name", name, "role", flags->role, "groups", groups);
    const char *const texts[][2] = {
        {"person", flags->person}, {"vehicle", flags->vehicle}, {"expires", expires}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        is_text &=
            !texts[i][1] || json_object_set_new(body, texts[i][0], json_string(texts[i][1])) == 0;
    if (!body || !is_text)
        return json_decref(body), refuse_non_utf8();
    url_path(&self->path, "/tokens");
    if (!fleet_call(self, "POST", body))
        return false;
    make_output_private();
    if (self->format == LISTING_JSON)
        listing_print_fields(LISTING_JSON, self->answer);
    else
        puts(text_at(self->answer, "token"));
    return true;
}

static bool revoke_token(fleet_command *self, const char *name)
{
    url_path(&self->path, "/tokens/%s", name);
    if (!fleet_call(self, "DELETE", NULL))
        return false;
    log_info("the token %s is revoked", name);
    return true;
}

static int run(fleet_command *self, const command_spec *spec, operand_list words,
               token_flags *flags)
{
    const char *action = words.count ? words.items[0] : "list";
    int role = 0;
    error err;
    if (!parse_choice(flags->role, ROLES, &role, &err))
        return options_refuse(spec, "--role: %s", err.text);
    if (strcmp(action, "list") == 0 && words.count <= 1)
        return fleet_command_end(self, list(self));
    if (strcmp(action, "create") == 0 && words.count == 2)
        return fleet_command_end(self, create(self, words.items[1], flags));
    if (strcmp(action, "revoke") == 0 && words.count == 2)
        return fleet_command_end(self, revoke_token(self, words.items[1]));
    return options_refuse(spec, "expected \"list\", \"create NAME\" or \"revoke NAME\"");
}

int command_token(int argc, char **argv)
{
    fleet_command self = {0};
    token_flags flags = {ROLES[0]};
    const command_spec spec = {
        "caravan token",
        "[list]\ncreate NAME [--role ROLE] [--person NAME] [--group G]... [--expires WHEN]\nrevoke "
        "NAME",
        "Manages the API's tokens. A new one is printed once; the server keeps only its hash.\n"
        "  read    sees vehicles and their data\n"
        "  write   a manager: also edits fences, drivers and settings, and imports data\n"
        "  admin   also changes what vehicles run, manages keys and tokens, and erases data\n"
        "  send    a phone or dispatch system: posts data, and sees nothing\n"
        "  driver  follows the alerts of the driver that --person names, and sees nothing else",
        (const option_spec[]){
            {"role", "ROLE", "of a new token (read)", .text = &flags.role},
            {"person", "NAME", "whose it is, as the log of changes says (its name)",
             .text = &flags.person},
            {"group", "GROUP", "limit it to the vehicles of such groups", .list = &flags.groups},
            {"vehicle", "NAME", "limit it to one vehicle", .text = &flags.vehicle},
            {"expires", "WHEN", "a date, or a duration such as 90d (never)",
             .text = &flags.expires},
            LISTING_TIME_OPTION(&self.times_name),
            LISTING_OPTION(&self.format_name),
            {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 2,
    };
    int status = run(&self, &spec, fleet_command_start(&self, &spec, argc, argv), &flags);
    free(flags.groups.items);
    return status;
}
