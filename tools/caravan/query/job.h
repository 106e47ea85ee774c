/* What the actions of `caravan query` share. Each action gives the exit code. */
#pragma once

#include "tools/caravan/fleet_command.h"
#include "tools/caravan/time_range.h"

typedef struct {
    fleet_command command;
    const command_spec *spec;
    operand_list operands; /* after the action */
    word_list vehicles, groups, captured;
    bool all, captures_frames, no_capture, paused;
    const char *run_on, *max_age, *cooldown, *before, *after, *ids;
    time_range range;
} query_job;

/* settings.c: the expression, which may be NULL, and the options, as the API takes them. NULL once
 * it has said what is wrong. */
json_t *query_settings(const query_job *self, const char *expression_text);

/* trial.c */
int query_try(query_job *self);
