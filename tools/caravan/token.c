#include "common/base/log.h"
#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"

#include <string.h>

static const char *const ROLES[] = {"read", "write", "admin", NULL};
static const listing_column COLUMNS[] = {{"name"}, {"role"}, {"created", NULL, CELL_TIME}, {0}};

static bool list(fleet_command *self)
{
    url_path(&self->path, "/tokens");
    if (!fleet_call(self, "GET", NULL))
        return false;
    listing_print(self->format, COLUMNS, json_object_get(self->answer, "tokens"));
    return true;
}

static bool create(fleet_command *self, const char *name, const char *role)
{
    json_t *body = json_pack("{ss ss}", "name", name, "role", role);
    if (!body)
        return refuse_non_utf8();
    url_path(&self->path, "/tokens");
    if (!fleet_call(self, "POST", body))
        return false;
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

int command_token(int argc, char **argv)
{
    fleet_command self = {0};
    const char *role_name = ROLES[0];
    const command_spec spec = {
        "caravan token",
        "[list]\ncreate NAME [--role read|write|admin]\nrevoke NAME",
        "Manages the API's tokens. A new one is printed once; the server keeps only its hash.\n"
        "  read   sees vehicles and their data\n"
        "  write  also edits vehicles, imports data and orders captures\n"
        "  admin  also manages keys, tokens and configs, and erases data",
        (const option_spec[]){{"role", "ROLE", "of a new token (read)", .text = &role_name},
                              LISTING_OPTION(&self.format_name),
                              {0}},
        CLIENT_OPTIONS(&self.server),
        .max_operands = 2,
    };
    operand_list words = fleet_command_start(&self, &spec, argc, argv);
    const char *action = words.count ? words.items[0] : "list";
    int role = 0;
    error err;
    if (!parse_choice(role_name, ROLES, &role, &err))
        return options_refuse(&spec, "--role: %s", err.text);
    if (strcmp(action, "list") == 0 && words.count <= 1)
        return fleet_command_end(&self, list(&self));
    if (strcmp(action, "create") == 0 && words.count == 2)
        return fleet_command_end(&self, create(&self, words.items[1], ROLES[role]));
    if (strcmp(action, "revoke") == 0 && words.count == 2)
        return fleet_command_end(&self, revoke_token(&self, words.items[1]));
    return options_refuse(&spec, "expected \"list\", \"create NAME\" or \"revoke NAME\"");
}
