/* Turns the signals that a plan wants into the OBD-II and UDS requests that fetch them. */
#pragma once

#include "agent/core/plan.h"
#include "agent/poll/poller.h"

poller *poller_for_plan(const plan *wanted);
