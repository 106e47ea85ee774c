/* Takes a chore (server/stream/chore.h) to the worker that holds its partition. */
#pragma once

#include "server/cluster/state.h"

/* Their context is the cluster. */
bool chores_ask(void *context, const chore *asked, chore_answer *answer, error *err);
call_handler chores_serve;
