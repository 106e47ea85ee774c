/* What "caravan sink" and "caravan notify" share: their actions, and most of their settings. */
#pragma once

#include "tools/caravan/fleet_command.h"

/* Starts with the first three, and the rest zeroed. */
typedef struct {
    const char *collection; /* in the API */
    const char *noun;
    const listing_column *columns;

    fleet_command fleet;
    const char *user, *secret_file;
    word_list options, vehicles, groups, types, cleared;
} delivery_command;

/* clang-format off */
#define DELIVERY_OPTIONS(self) \
    {"vehicle", "NAME", "only this vehicle; may be repeated", .list = &(self)->vehicles}, \
    {"group", "GROUP", "only this group; may be repeated", .list = &(self)->groups}, \
    {"type", "TYPE", "events of this type, with * and ?; may be repeated", .list = &(self)->types}, \
    {"user", "NAME", "to sign in as", .text = &(self)->user}, \
    {"secret-file", "FILE", "holds the password or key; - is standard input", \
     .text = &(self)->secret_file}, \
    {"option", "KEY=VALUE", "see the manual; may be repeated", .list = &(self)->options}, \
    {"clear", "MEMBER", "with change: back to the default, as groups or options.KEY", \
     .list = &(self)->cleared}, \
    LISTING_OPTION(&(self)->fleet.format_name)
/* clang-format on */

/* Does list, show, add, change, pause, resume or remove, and ends the command. Takes `settings`,
 * the command's own; NULL where they were wrong, as `err` says. Gives the exit code. */
int delivery_run(delivery_command *self, const command_spec *spec, operand_list words,
                 json_t *settings, error *err);

/* Each sets a member of `settings`, if it was given. These two free the list. */
bool settings_put_list(json_t *settings, const char *member, word_list *texts, error *err);
bool settings_put_pairs(json_t *settings, const char *member, word_list *pairs, error *err);
bool settings_put_text(json_t *settings, const char *member, const char *text, error *err);
