/* The checks at the end of a run, once the server has saved everything. */
#pragma once

#include "tests/sim/scenario.h"

/* accounts.c: every sample and event that was made is in history once, or is counted as shed, or
 * was lost in a way that the product admits to. */
void audit_accounts(const fleet *played);

/* results.c: gives a new server, without faults, the records that survived, in the order in which
 * they were made, and compares the two servers' results, totals and events. */
void audit_results(const fleet *played);
