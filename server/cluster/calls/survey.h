/* What only the nodes' memories hold, for the whole fleet. Each works on a server on its own too. A
 * node that does not answer is left out. Safe from any thread.
 */
#pragma once

#include "server/cluster/calls/calls.h"
#include "server/services.h"

/* As the gateway that heard it last knows it, with all gateways' sums, and without `running`. */
link_status survey_link(const services *parts, uint32_t vehicle);

/* An object with "ingest" and "stream", as /api/v1/status has them, and "shared_keys": the ids of
 * the first vehicles whose key was in use on two units. */
json_t *survey_totals(const services *parts);

/* Their context is the cluster. */
call_handler survey_serve_link, survey_serve_totals;
