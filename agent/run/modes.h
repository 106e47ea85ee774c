/* The ways in which the agent runs. Each gives the exit code. */
#pragma once

#include "agent/core/core.h"

/* On the vehicle's buses, until a signal stops it. */
int run_live(core *agent);
/* On logs, until all of them is durable on the server. */
int run_replay(core *agent, const agent_options *options);
/* Tests the set-up, and says what fails and why. */
int run_check(const agent_options *options);
