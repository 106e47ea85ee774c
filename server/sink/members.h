/* The members that a sink's or a rule's JSON may have, and the form and limits of each. */
#pragma once

#include "server/sink/settings.h"

/* Refuses unknown members, and values of the wrong form or size. A null passes. */
bool members_check(sink_family family, json_t *object, error *err);

/* Refuses what the target does not know, and spells each choice as its table does. */
bool members_check_options(const sink_target *target, json_t *options, error *err);
