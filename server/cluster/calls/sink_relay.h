/* Takes requests about sinks to the node that is on duty. */
#pragma once

#include "server/cluster/state.h"
#include "server/sink/office.h"

/* Their context is the cluster. */
sink_relay sink_relay_ask;
call_handler sink_relay_serve;
